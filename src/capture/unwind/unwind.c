#include "capture/unwind/unwind.h"

#include "capture/unwind/find_caller.h"

/* Of a stack that is too deep, this many frames are kept at the outer end. That is more than any
 * program takes to get into its recursion. */
enum { OUTER_FRAMES = 255, INNER_FRAMES = STACK_DEPTH_LIMIT - OUTER_FRAMES - 1 };

/* A walk's cost is counted in about the nanoseconds that its steps take on a slow machine. */
enum { REPEATED_STEP_COST = 4, STEP_COST = 16, UNUSUAL_STEP_COST = 64, FULL_STEP_COST = 256 };

/* A long walk can pass a full 8 MiB of the smallest frames. A short one fills a stack. */
enum { LONG_WALK = 8 << 20, SHORT_WALK = STACK_DEPTH_LIMIT * STEP_COST };

typedef struct {
    walk_memory seen;
    stack_cursor at;
    /* Stays behind until a frame needs a register that step rules do not recover, and then catches
     * up in full. */
    stack_cursor thorough;
    uint32_t steps, thorough_steps, cost, cost_limit;
    code_span searched;
} walker;

static inline bool pass_signal_frame(walker *walk, stack_cursor *at)
{
    return at->registers.pc != walk->seen.with->signal_return ||
           step_through_signal(at, &walk->seen.memory);
}

static bool is_affordable(walker *walk)
{
    return walk->cost + walk->seen.code.cost < walk->cost_limit;
}

/* Assembly often has tables that leave out its pushes. They then lead into no module. */
static caller_result step_from_leaf(walker *walk, stack_cursor *at, module in, step_rule rule,
                                    bool in_full)
{
    stack_cursor caller = *at;
    bool has_caller = rule.kind == STEP_SIMPLE && !in_full
                          ? step_by_rule(&caller, rule, &walk->seen.memory)
                          : step_by_row(&caller, &in, &walk->seen.memory);
    const module *next = has_caller ? walk_module_at(&walk->seen, cursor_address(&caller)) : NULL;
    if (!next || !next->id) {
        stack_cursor by_code = *at;
        if (find_caller_by_code(&walk->seen, &by_code, in, in_full) == CALLER_FOUND) {
            *at = by_code;
            return CALLER_FOUND;
        }
    }
    *at = caller;
    return has_caller ? CALLER_FOUND : CALLER_UNKNOWN;
}

/* All but the usual step. */
static caller_result step_slowly(walker *walk, stack_cursor *at, const module *in, step_rule rule,
                                 bool in_full)
{
    walk->cost += in_full ? FULL_STEP_COST : UNUSUAL_STEP_COST;
    if (rule.kind == STEP_NEVER_RETURNS)
        return CALLER_NONE;
    if (rule.kind == STEP_UNKNOWN)
        return find_caller_by_code(&walk->seen, at, *in, in_full);
    bool has_fp = at->registers.known & 1U << REGISTER_FP;
    if (rule.kind == STEP_SIMPLE && rule.cfa_register == REGISTER_FP && !has_fp)
        return find_caller_without_frame_pointer(&walk->seen, at, *in, &walk->searched);
    if (at->is_interrupted)
        return step_from_leaf(walk, at, *in, rule, in_full);
    if ((in_full || rule.kind == STEP_IN_FULL) && step_by_row(at, in, &walk->seen.memory))
        return CALLER_FOUND;
    return in_full ? CALLER_UNKNOWN : CALLER_NEEDS_REGISTERS;
}

/* Takes the current step again, after recovering every register from the frames below. Each frame
 * is gone over once at most, however often this is called. */
static caller_result step_with_all_registers(walker *walk)
{
    stack_cursor *at = &walk->thorough;
    caller_result result = CALLER_UNKNOWN;
    for (; walk->thorough_steps <= walk->steps; walk->thorough_steps++) {
        const module *in = walk_module_at(&walk->seen, cursor_address(at));
        if (!in || !is_affordable(walk))
            return CALLER_UNKNOWN;
        step_rule rule = walk_rule_at(&walk->seen, &in, at);
        result = step_slowly(walk, at, in, rule, true);
        if (result < CALLER_FOUND || !pass_signal_frame(walk, at))
            return CALLER_UNKNOWN;
    }
    walk->at = *at;
    return result;
}

static inline caller_result step(walker *walk, const module *in, step_rule rule)
{
    stack_cursor *at = &walk->at;
    caller_result result;
    if (rule.kind == STEP_SIMPLE && !at->is_interrupted &&
        at->registers.known & 1U << rule.cfa_register)
        result = step_by_rule(at, rule, &walk->seen.memory) ? CALLER_FOUND : CALLER_UNKNOWN;
    else if ((result = step_slowly(walk, at, in, rule, false)) == CALLER_NEEDS_REGISTERS)
        return step_with_all_registers(walk);
    return result < CALLER_FOUND || pass_signal_frame(walk, at) ? result : CALLER_UNKNOWN;
}

/* Past the inner frames and a place for the gap, frames go round a ring. */
static inline void add_frame(call_stack *stack, uint32_t *count, frame next)
{
    uint32_t ring = INNER_FRAMES + 1;
    stack->frames[*count < ring ? *count : ring + (*count - ring) % OUTER_FRAMES] = next;
    ++*count;
}

static void reverse(frame *first, frame *end)
{
    for (; first < --end; first++) {
        frame moved = *first;
        *first = *end;
        *end = moved;
    }
}

static void end_stack(call_stack *stack, uint32_t count, bool is_whole)
{
    stack->whole = is_whole;
    stack->depth = count <= STACK_DEPTH_LIMIT ? count : is_whole ? STACK_DEPTH_LIMIT : INNER_FRAMES;
    if (count <= STACK_DEPTH_LIMIT || !is_whole)
        return;
    frame *ring = stack->frames + INNER_FRAMES + 1, *end = ring + OUTER_FRAMES;
    frame *oldest = ring + (count - STACK_DEPTH_LIMIT) % OUTER_FRAMES;
    reverse(ring, oldest);
    reverse(oldest, end);
    reverse(ring, end);
    stack->frames[INNER_FRAMES] = FRAME_GAP;
}

/* Moves to the outermost of a run of frames that are all at one call of a function by itself. */
static void pass_recursion(walker *walk, step_rule rule, call_stack *stack, uint32_t *count,
                           frame same)
{
    stack_cursor next = walk->at;
    uint64_t *values = walk->at.registers.values;
    uint32_t passed = 0, most = (walk->cost_limit - walk->cost) / REPEATED_STEP_COST;
    for (; passed < most && !walk->at.is_interrupted &&
           step_by_rule(&next, rule, &walk->seen.memory) &&
           next.registers.pc == walk->at.registers.pc;
         passed++) {
        walk->at.registers.known = next.registers.known;
        values[REGISTER_SP] = next.registers.values[REGISTER_SP];
        values[REGISTER_FP] = next.registers.values[REGISTER_FP];
    }
    walk->steps += passed;
    walk->cost += passed * REPEATED_STEP_COST;
    uint32_t kept = MIN(passed, OUTER_FRAMES);
    for (*count += passed - kept; kept; kept--)
        add_frame(stack, count, same);
}

/* After a step out of `passed`, whose stack pointer was `bottom`. */
static void search_frame(frame_search *search, const walker *walk, frame passed, uint64_t bottom)
{
    /* A leaf may use the red zone. A longer step than the usual limit went to another stack. */
    enum { RED_ZONE = 128 };
    uint64_t cfa = walk->at.registers.values[REGISTER_SP];
    bottom -= walk->steps ? 0 : RED_ZONE;
    if (!walk->at.is_interrupted && cfa - bottom < LARGEST_FRAME &&
        search->address - bottom < cfa - bottom)
        *search = (frame_search){search->address, passed, cfa};
}

static bool walk_frames(walker *walk, call_stack *stack)
{
    const unwinder *with = walk->seen.with;
    uint32_t count = 0, count_at_doubt = 0;
    for (walk->steps = 0; is_affordable(walk); walk->steps++, walk->cost += STEP_COST) {
        uint64_t address = cursor_address(&walk->at);
        const module *in = walk_module_at(&walk->seen, address);
        if (!in)
            return false;
        if (!in->is_hidden || !count)
            add_frame(stack, &count, frame_in(in, address));
        if (count >= with->depth_limit && with->depth_limit < STACK_DEPTH_LIMIT)
            break;

        step_rule rule = walk_rule_at(&walk->seen, &in, &walk->at);
        if (count > STACK_DEPTH_LIMIT && rule.kind == STEP_SIMPLE && !in->is_hidden)
            pass_recursion(walk, rule, stack, &count, frame_in(in, address));
        frame passed = frame_in(in, address);
        uint64_t bottom = walk->at.registers.values[REGISTER_SP];
        caller_result result = step(walk, in, rule);
        if (with->search && result == CALLER_FOUND && !count_at_doubt)
            search_frame(with->search, walk, passed, bottom);
        if (result == CALLER_NONE) {
            end_stack(stack, count, true);
            return true;
        }
        if (result == CALLER_UNKNOWN ||
            (walk->searched.start &&
             caller_contradicts_search(&walk->seen, &walk->at, address, walk->searched)))
            break;
        if (result != CALLER_FOUND && !count_at_doubt)
            count_at_doubt = count;
        if (result == CALLER_FURTHER)
            add_frame(stack, &count, FRAME_GAP);
    }
    /* The ring may have overwritten frames, though the doubt came before it was full. */
    if (count_at_doubt)
        count = count > STACK_DEPTH_LIMIT ? MIN(count_at_doubt, INNER_FRAMES) : count_at_doubt;
    end_stack(stack, count, false);
    return true;
}

bool unwind_stack(const unwinder *with, const register_set *registers, call_stack *stack)
{
    walker walk; /* Not zeroed: that would take as long as a short walk. */
    walk_memory_start(&walk.seen, with);
    walk.at = walk.thorough = (stack_cursor){*registers, true};
    walk.thorough_steps = walk.cost = 0;
    walk.searched = (code_span){0};

    uint32_t debt = with->debt ? *with->debt : 0;
    walk.cost_limit = walk.seen.is_hurried ? SHORT_WALK : LONG_WALK;
    bool succeeded = walk_frames(&walk, stack);
    walk.cost += walk.seen.code.cost;
    if (with->debt) {
        /* Walks may take a quarter of the thread's time, and short ones must pay some debt off. */
        uint64_t allowance = MAX(with->period_ns / 4, 2UL * SHORT_WALK);
        *with->debt = (uint32_t)(debt + walk.cost - MIN(debt + walk.cost, allowance));
    }
    return succeeded;
}
