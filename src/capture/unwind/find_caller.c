#include "capture/unwind/find_caller.h"

#include "base/hash.h"
#include "capture/unwind/eh_frame.h"
#include "capture/unwind/follow_code.h"
#include "capture/unwind/prologue.h"

static bool decode_call_before(walk_memory *seen, uint64_t address, instruction *call)
{
    return instruction_decode_call_before(code_at(&seen->code, address), address, call);
}

/* Where the call before `address` leads, or 0. */
static uint64_t target_of_call_before(walk_memory *seen, uint64_t address)
{
    instruction call;
    return decode_call_before(seen, address, &call) ? code_call_target(&seen->code, &call) : 0;
}

/* The answer is cached, since reading code can take a system call. */
static bool is_return_address(walk_memory *seen, uint64_t address)
{
    const module *in = walk_module_at(seen, address - 1);
    if (!in || !address || address == seen->with->signal_return)
        return in && address;
    frame key = rule_cache_key(RULES_OF_CALL_SITES, frame_in(in, address));
    step_rule answer;
    if (!in->id || !rule_cache_get(seen->with->cache, key, &answer)) {
        instruction call;
        answer = (step_rule){.kind = decode_call_before(seen, address, &call) ? STEP_SIMPLE
                                                                              : STEP_UNKNOWN};
        if (in->id)
            rule_cache_put(seen->with->cache, key, 0, 0, answer);
    }
    return answer.kind == STEP_SIMPLE;
}

/* Generated code is replaced at any time, so it is known by its bytes as well as its address. */
static frame key_of_generated_code(walk_memory *seen, const stack_cursor *at)
{
    const uint8_t *bytes = code_at(&seen->code, at->registers.pc) - CODE_MARGIN;
    return frame_make(0, hash_mix(hash_bytes(bytes, 2UL * CODE_MARGIN) + cursor_address(at)));
}

static step_rule rule_from_code(walk_memory *seen, const stack_cursor *at, const module *in)
{
    uint64_t address = cursor_address(at), end;
    frame key = rule_cache_key(RULES_FROM_CODE,
                               in->id ? frame_in(in, address) : key_of_generated_code(seen, at));
    step_rule rule;
    if (rule_cache_get(seen->with->cache, key, &rule))
        return rule;
    if (seen->is_hurried)
        return (step_rule){.kind = STEP_IN_FULL};
    rule = follow_to_return(&seen->code, at, !in->id, &end);
    if (in->id && (rule.kind == STEP_NEVER_RETURNS || (rule.kind == STEP_UNKNOWN && !in->is_go))) {
        step_rule by_prologue = prologue_find(&seen->code, at->registers.pc, in->is_go);
        if (by_prologue.kind == STEP_SIMPLE)
            rule = by_prologue;
    }
    rule_cache_put(seen->with->cache, key, 0, in->id ? end - address - 1 : 0, rule);
    return rule;
}

/* `function` is empty if the code has no tables. */
static step_rule rule_from_prologue(walk_memory *seen, const stack_cursor *at, const module *in,
                                    code_span function)
{
    uint64_t pc = at->registers.pc;
    frame key = rule_cache_key(RULES_FROM_PROLOGUES, frame_in(in, cursor_address(at)));
    step_rule rule;
    if (!rule_cache_get(seen->with->cache, key, &rule)) {
        if (seen->is_hurried)
            return (step_rule){.kind = STEP_UNKNOWN};
        rule = function.start ? prologue_read(&seen->code, function.start, function.end, pc)
                              : prologue_find(&seen->code, pc, in->is_go);
        rule_cache_put(seen->with->cache, key, 0, 0, rule);
    }
    return rule;
}

static bool is_known(const stack_cursor *at, unsigned number)
{
    return at->registers.known & 1U << number;
}

static bool has_frame_pointer_of(const stack_cursor *at, uint64_t value)
{
    return is_known(at, REGISTER_FP) && at->registers.values[REGISTER_FP] == value;
}

/* Both ABIs align the stack to 16 bytes at a call. Assembly, JITs and Go need not among themselves,
 * so only a doubtful rule is held to it. */
static bool is_plausible(walk_memory *seen, const stack_cursor *caller, const module *callee,
                         step_rule rule)
{
    if (callee->is_go && has_frame_pointer_of(caller, 0))
        return true; /* A goroutine starts as if from a call that is not there. */
    bool must_align = rule.is_doubtful && callee->id && !callee->is_go;
    return (!must_align || caller->registers.values[REGISTER_SP] % 16 == 0) &&
           is_return_address(seen, caller->registers.pc);
}

static bool step_if_plausible(walk_memory *seen, stack_cursor *at, const module *in, step_rule rule,
                              bool in_full)
{
    stack_cursor caller = *at;
    bool is_simple = rule.kind == STEP_SIMPLE;
    bool has_stepped = (rule.kind == STEP_IN_FULL || (is_simple && in_full)) &&
                       follow_step(&seen->code, &caller, !in->id);
    if (!(has_stepped || (is_simple && step_by_rule(&caller, rule, &seen->memory))) ||
        !is_plausible(seen, &caller, in, rule))
        return false;
    *at = caller;
    return true;
}

static step_rule any_rule_at(walk_memory *seen, const stack_cursor *at)
{
    const module *in = walk_module_at(seen, cursor_address(at));
    if (!in)
        return (step_rule){.kind = STEP_UNKNOWN};
    step_rule rule = walk_rule_at(seen, &in, at);
    return rule.kind == STEP_UNKNOWN ? rule_from_code(seen, at, in) : rule;
}

static bool step_by_frame_pointer(walk_memory *seen, stack_cursor *at)
{
    uint64_t *values = at->registers.values;
    if (values[REGISTER_FP] - values[REGISTER_SP] > LARGEST_FRAME ||
        !step_by_rule(at, step_frame_pointer_rule(), &seen->memory))
        return false;
    if (CALL_PUSH_BYTES > 0)
        return true;
    /* On Arm the pair may be anywhere in a frame, so the caller's own pair tells its stack pointer.
     */
    step_rule rule = any_rule_at(seen, at);
    if (rule.kind == STEP_SIMPLE && rule.cfa_register == REGISTER_SP &&
        rule.frame_pointer == FP_AT_CFA_OFFSET)
        values[REGISTER_SP] =
            values[REGISTER_FP] - (uint64_t)(rule.frame_pointer_slot * 8L + rule.cfa_offset);
    return true;
}

/* Go runs C, and parts of its runtime, on another stack. The function that switches leaves the
 * frame pointer on the goroutine's stack: at its own frame, or before Go 1.21 at its caller's. */
static bool return_to_goroutine(walk_memory *seen, stack_cursor *at, const module *in)
{
    enum { LONGEST_SWITCH = 512, LARGEST_CALLER = 1024 }; /* Bytes of code, and of stack. */
    uint64_t fp = at->registers.values[REGISTER_FP], outer_return, outer_fp;
    if (!is_known(at, REGISTER_FP) || !memory_read_word(&seen->memory, fp, &outer_fp) ||
        !memory_read_word(&seen->memory, fp + 8, &outer_return))
        return false;
    stack_cursor caller = {.registers.known = 1U << REGISTER_SP | 1U << REGISTER_FP}, best = caller;
    uint64_t outer_target = target_of_call_before(seen, outer_return);
    for (uint64_t slot = fp + 8, *pc = &caller.registers.pc; slot > fp - LARGEST_CALLER;
         slot -= 8) {
        if (!memory_read_word(&seen->memory, slot, pc) || !module_holds(in, *pc))
            continue;
        bool has_own_frame = slot > fp;
        caller.registers.values[REGISTER_SP] = slot + 8;
        caller.registers.values[REGISTER_FP] = has_own_frame ? outer_fp : fp;
        if (!is_return_address(seen, *pc) ||
            at->registers.pc - target_of_call_before(seen, *pc) > LONGEST_SWITCH)
            continue;
        if (has_own_frame) {
            best = caller;
            break;
        }
        /* The caller's frame must end where the frame pointer says. If an earlier call has left
         * another such address, the right one is in the function that was called there. */
        step_rule rule = rule_from_code(seen, &caller, in);
        if (rule.kind == STEP_SIMPLE && slot + 8 + (uint64_t)rule.cfa_offset == fp + 16 &&
            *pc > outer_target && (!best.registers.pc || *pc < best.registers.pc))
            best = caller;
    }
    if (best.registers.pc)
        *at = best;
    return best.registers.pc;
}

/* Go's frame pointer is this function's own, unless the scheduler left it on a goroutine's stack.
 * It is if the call above it leads here, or is indirect and lies close by. */
static bool has_own_go_frame(walk_memory *seen, const stack_cursor *at)
{
    enum { LONGEST_FUNCTION = 16 << 10, SMALLEST_STACK = 2 << 10 };
    uint64_t fp = at->registers.values[REGISTER_FP], returns_to;
    uint64_t size = fp - at->registers.values[REGISTER_SP];
    if (!is_known(at, REGISTER_FP) || size > LARGEST_FRAME ||
        !memory_read_word(&seen->memory, fp + 8, &returns_to) ||
        !is_return_address(seen, returns_to))
        return false;
    uint64_t target = target_of_call_before(seen, returns_to);
    return target ? at->registers.pc - target < LONGEST_FUNCTION : size < SMALLEST_STACK;
}

static caller_result fall_back_on_frame_pointer(walk_memory *seen, stack_cursor *at,
                                                const module *in, step_rule rule)
{
    /* The frame pointer may still be that of a caller. An interpreter's frames show no return, but
     * they keep one. Other generated code must agree with it. */
    stack_cursor by_code = *at;
    bool is_direct = !in->id && !at->is_interrupted;
    bool has_rule = rule.kind == STEP_SIMPLE && step_by_rule(&by_code, rule, &seen->memory);
    uint64_t cfa = at->registers.values[REGISTER_FP] + 16;
    if (has_rule)
        is_direct = by_code.registers.values[REGISTER_SP] == cfa;
    if (!step_by_frame_pointer(seen, at))
        return CALLER_UNKNOWN;
    return is_direct ? CALLER_LIKELY : CALLER_FURTHER;
}

caller_result find_caller_by_code(walk_memory *seen, stack_cursor *at, module in, bool in_full)
{
    /* The loader's entry point, which runs the libraries' constructors, has no tables. */
    if (in.is_loader && !at->is_interrupted)
        return CALLER_NONE;
    step_rule rule = rule_from_code(seen, at, &in);
    if (seen->is_hurried && (rule.kind == STEP_IN_FULL || in_full))
        return CALLER_UNKNOWN;
    if (step_if_plausible(seen, at, &in, rule, in_full))
        return in.id ? CALLER_FOUND : CALLER_LIKELY;

    bool lacks_register =
        (rule.kind == STEP_SIMPLE || rule.kind == STEP_IN_FULL) && !is_known(at, rule.cfa_register);
    if (lacks_register && rule.cfa_register == REGISTER_FP && in.id &&
        step_if_plausible(seen, at, &in, rule_from_prologue(seen, at, &in, (code_span){0}), false))
        return CALLER_LIKELY;
    if (!in_full && lacks_register && rule.cfa_register != REGISTER_FP)
        return CALLER_NEEDS_REGISTERS;
    /* Code that copies by Duff's device moves the frame pointer in a way that cannot be followed.
     */
    if (in.is_go && CALL_PUSH_BYTES > 0 && !at->is_interrupted && rule.kind == STEP_NEVER_RETURNS &&
        has_own_go_frame(seen, at) && step_by_frame_pointer(seen, at))
        return CALLER_LIKELY;
    /* Entry points clear the frame pointer. Go's scheduler starts afresh on its own stack. */
    if (in.id && !at->is_interrupted && rule.kind == STEP_NEVER_RETURNS &&
        (in.is_go || has_frame_pointer_of(at, 0)))
        return CALLER_NONE;
    if (in.is_go && CALL_PUSH_BYTES > 0 && return_to_goroutine(seen, at, &in))
        return CALLER_LIKELY;
    return fall_back_on_frame_pointer(seen, at, &in, rule);
}

/* For a frame whose size varies. `rule` is by the frame pointer, which each word is tried for. */
static bool search_stack(walk_memory *seen, stack_cursor *at, const module *in, uint64_t function)
{
    enum { LARGEST_SEARCH = 128 << 10 }; /* Programs keep what they take by alloca to less. */
    uint64_t sp = at->registers.values[REGISTER_SP], word;
    for (uint64_t slot = sp + 8; slot < sp + LARGEST_SEARCH; slot += 8) {
        if (!memory_read_word(&seen->memory, slot, &word))
            return false;
        word = step_strip_signature(word);
        const module *holder = word ? walk_module_at(seen, word) : NULL;
        if (!holder || !holder->id || !is_return_address(seen, word) ||
            target_of_call_before(seen, word) != function)
            continue;
        stack_cursor caller = *at;
        caller.registers.values[REGISTER_FP] = slot - 8;
        caller.registers.known |= 1U << REGISTER_FP;
        if (step_by_row(&caller, in, &seen->memory) && caller.registers.pc == word) {
            *at = caller;
            return true;
        }
    }
    return false;
}

caller_result find_caller_without_frame_pointer(walk_memory *seen, stack_cursor *at, module in,
                                                code_span *searched)
{
    eh_frame_entry entry;
    if (!eh_frame_find(&in, cursor_address(at), &entry))
        return CALLER_UNKNOWN;
    code_span function = {entry.start, entry.end};
    if (step_if_plausible(seen, at, &in, rule_from_prologue(seen, at, &in, function), false))
        return CALLER_LIKELY;
    if (!search_stack(seen, at, &in, function.start))
        return CALLER_UNKNOWN;
    *searched = function;
    return CALLER_LIKELY;
}

bool caller_contradicts_search(walk_memory *seen, const stack_cursor *caller, uint64_t callee,
                               code_span searched)
{
    return !caller->is_interrupted && (callee < searched.start || callee >= searched.end) &&
           target_of_call_before(seen, caller->registers.pc) == searched.start;
}
