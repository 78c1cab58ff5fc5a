#include "capture/unwind/unwind.h"

#include "base/macros.h"

/* Most stacks go back and forth between a few modules, and asking for one may be slow. */
enum { RECENT_MODULES = 6 };

/* Hidden frames take steps and no depth, so the depth limit alone would not end a loop of them. */
enum { MAX_STEPS = 2 * STACK_DEPTH_LIMIT };

typedef struct {
    const unwinder *with;
    memory_reader memory;
    stack_cursor at;
    /* Stays behind until a frame needs a register that step rules do not recover, and then catches
     * up by whole rows. */
    stack_cursor thorough;
    uint32_t steps, thorough_steps;
    unsigned module_count;
    module modules[RECENT_MODULES];
} walker;

/* The result is valid until the next call. */
static inline const module *module_at(walker *walk, uint64_t address)
{
    for (unsigned i = 0; i < MIN(walk->module_count, RECENT_MODULES); i++)
        if (address - walk->modules[i].start < walk->modules[i].end - walk->modules[i].start)
            return &walk->modules[i];
    const address_space *space = &walk->with->space;
    module *found = &walk->modules[walk->module_count++ % RECENT_MODULES];
    return space->module_at(space->context, address, found) ? found : NULL;
}

/* See frameless_code_push(). */
static int frameless_push(walker *walk, const stack_cursor *at, const module *in)
{
    uint8_t code[CODE_BYTES_BEFORE + CODE_BYTES_AFTER];
    if (!at->is_interrupted || !in->id)
        return -1;
    for (unsigned i = 0; i < sizeof code; i++) {
        const uint8_t *byte =
            memory_find(&walk->memory, at->registers.pc - CODE_BYTES_BEFORE + i, 1);
        if (!byte)
            return -1;
        code[i] = *byte;
    }
    return frameless_code_push(code + CODE_BYTES_BEFORE);
}

/* Code without tables is either known to have no frame, or guessed to keep a frame pointer. */
static bool step_without_tables(walker *walk, stack_cursor *at, const module *in, bool *is_guess)
{
    int pushed = frameless_push(walk, at, in);
    step_rule frameless = {.cfa_register = REGISTER_SP,
                           .cfa_offset = CALL_PUSH_BYTES + pushed,
                           .return_is_in_register = !CALL_PUSH_BYTES,
                           .return_slot = -1};
    step_rule by_frame_pointer = {.cfa_register = REGISTER_FP,
                                  .cfa_offset = 16,
                                  .return_slot = -1,
                                  .frame_pointer = FP_AT_CFA_OFFSET,
                                  .frame_pointer_slot = -2};
    *is_guess = pushed < 0;
    return step_by_rule(at, *is_guess ? by_frame_pointer : frameless, &walk->memory);
}

static inline bool pass_signal_frame(walker *walk, stack_cursor *at)
{
    return at->registers.pc != walk->with->signal_return || step_through_signal(at, &walk->memory);
}

static bool step_thoroughly(walker *walk)
{
    stack_cursor *at = &walk->thorough;
    const module *in = module_at(walk, cursor_address(at));
    bool is_guess;
    if (!in)
        return false;
    if (rule_cache_find(walk->with->cache, in, cursor_address(at)).kind == STEP_NO_TABLES)
        return step_without_tables(walk, at, in, &is_guess);
    return step_by_row(at, in, &walk->memory);
}

/* Takes the current step again, after recovering every register from the frames below. Each frame
 * is gone over once at most, however often this is called. */
static bool step_with_all_registers(walker *walk)
{
    for (; walk->thorough_steps < walk->steps; walk->thorough_steps++)
        if (!step_thoroughly(walk) || !pass_signal_frame(walk, &walk->thorough))
            return false;
    if (!step_thoroughly(walk))
        return false;
    walk->at = walk->thorough;
    walk->thorough_steps++;
    return pass_signal_frame(walk, &walk->thorough);
}

static inline bool step_by_tables(walker *walk, const module *in, step_rule rule)
{
    if (rule.kind == STEP_SIMPLE && walk->at.registers.known & 1U << rule.cfa_register)
        return step_by_rule(&walk->at, rule, &walk->memory);
    return (rule.kind == STEP_BY_ROW && step_by_row(&walk->at, in, &walk->memory)) ||
           step_with_all_registers(walk);
}

/* The loader's entry point, which runs the libraries' constructors, has no tables. */
static bool is_entry_point(const stack_cursor *at, const module *in, step_rule rule)
{
    return rule.kind == STEP_OUTERMOST ||
           (rule.kind == STEP_NO_TABLES && in->is_loader && !at->is_interrupted);
}

bool unwind_stack(const unwinder *with, const register_set *registers, call_stack *stack)
{
    walker walk; /* Not zeroed: that would take as long as a short walk. */
    walk.with = with;
    walk.memory = (memory_reader){.space = &with->space};
    walk.at = walk.thorough = (stack_cursor){*registers, true};
    walk.thorough_steps = walk.module_count = 0;

    /* The frames beyond a guess are kept only if they lead to the entry point. Even then callers
     * may be missing, so the stack is not whole. */
    uint32_t depth = 0, depth_at_guess = 0;
    stack->whole = false;
    for (walk.steps = 0; walk.steps < MAX_STEPS; walk.steps++) {
        uint64_t address = cursor_address(&walk.at);
        const module *in = module_at(&walk, address);
        if (!in)
            return false;
        if (!in->is_hidden || !depth)
            stack->frames[depth++] = frame_in(in, address);
        if (depth == with->depth_limit)
            break;

        step_rule rule = rule_cache_find(with->cache, in, address);
        if (is_entry_point(&walk.at, in, rule)) {
            stack->depth = depth;
            stack->whole = !depth_at_guess;
            return true;
        }
        bool is_guess = false;
        bool has_caller = rule.kind == STEP_NO_TABLES
                              ? step_without_tables(&walk, &walk.at, in, &is_guess)
                              : step_by_tables(&walk, in, rule);
        if (is_guess && !depth_at_guess)
            depth_at_guess = depth;
        if (!has_caller || !pass_signal_frame(&walk, &walk.at))
            break;
    }
    stack->depth = depth_at_guess ? depth_at_guess : depth;
    return true;
}
