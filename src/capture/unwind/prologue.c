#include "capture/unwind/prologue.h"

#include "base/macros.h"
#include "capture/unwind/code_effect.h"

/* Enough for a function of 64 KiB. That takes under a millisecond, and the result is cached. */
enum { MAX_INSTRUCTIONS = 16384 };

/* Where a function has saved the value that a register had at its start, from the CFA. */
static bool find_saved(const code_effect *effect, unsigned number, int64_t *slot)
{
    for (unsigned i = 0; i < effect->store_count; i++)
        if (symbolic_equal(effect->stores[i].value, symbolic_register(number)) &&
            symbolic_is_sum(effect->stores[i].address, REGISTER_SP)) {
            *slot = ((int64_t)effect->stores[i].address.offsets[0] - CALL_PUSH_BYTES) / 8;
            return true;
        }
    return false;
}

/* `effect` is that of a function so far, so its registers are in terms of the first stack pointer.
 */
static step_rule reduce_prologue(const code_effect *effect, bool size_varies)
{
    unsigned base = size_varies ? REGISTER_FP : REGISTER_SP;
    int64_t offset = CALL_PUSH_BYTES - (int64_t)effect->registers[base].offsets[0];
    int64_t return_slot = -1, fp_slot = 0;
    bool saves_return = CALL_PUSH_BYTES > 0 || find_saved(effect, REGISTER_RETURN, &return_slot);
    bool saves_fp = find_saved(effect, REGISTER_FP, &fp_slot);
    bool keeps_fp = symbolic_equal(effect->registers[REGISTER_FP], symbolic_register(REGISTER_FP));
    step_rule rule = {.kind = STEP_SIMPLE,
                      .is_doubtful = true,
                      .cfa_register = base,
                      .cfa_offset = offset,
                      .return_is_in_register = !saves_return,
                      .return_slot = return_slot,
                      .frame_pointer = keeps_fp   ? FP_UNCHANGED
                                       : saves_fp ? FP_AT_CFA_OFFSET
                                                  : FP_LOST,
                      .frame_pointer_slot = fp_slot};
    bool fits = symbolic_is_sum(effect->registers[base], REGISTER_SP) &&
                rule.cfa_offset == offset && rule.return_slot == return_slot &&
                rule.frame_pointer_slot == fp_slot;
    return fits ? rule : (step_rule){.kind = STEP_UNKNOWN};
}

/* Reads a function's instructions in the order of their addresses. */
typedef struct {
    code_reader *code;
    unsigned budget; /* Of instructions. */
    uint64_t address, furthest_target;
    bool size_varies;
    /* The code after a return is reached by a branch, so its frame is as at the last of those. */
    code_effect effect, at_branch;
} function_reader;

static void start_reading(function_reader *reader, uint64_t start)
{
    reader->address = start;
    reader->furthest_target = 0;
    reader->size_varies = false;
    code_effect_start(&reader->effect);
    code_effect_start(&reader->at_branch);
}

static bool has_frame(const code_effect *effect)
{
    return !symbolic_equal(effect->registers[REGISTER_SP], symbolic_register(REGISTER_SP));
}

static void read_next(function_reader *reader, instruction *next)
{
    code_decode(reader->code, &reader->address, next);
    code_effect_add(&reader->effect, next);
    reader->size_varies |= !symbolic_is_sum(reader->effect.registers[REGISTER_SP], REGISTER_SP);
    reader->budget--;
}

/* Returns false if only a branch can lead to the next instruction. */
static bool move_past(function_reader *reader, const instruction *last)
{
    bool is_jump =
        last->flow == FLOW_JUMP || last->flow == FLOW_SWITCH || last->flow == FLOW_INDIRECT;
    if (last->flow == FLOW_BRANCH || (is_jump && has_frame(&reader->effect))) {
        /* A jump may have pushed arguments, for a call that it shares with other paths. */
        if (!is_jump || !has_frame(&reader->at_branch))
            reader->at_branch = reader->effect;
        reader->furthest_target = MAX(reader->furthest_target, last->target ?: UINT64_MAX);
    }
    bool goes_on = last->flow == FLOW_NEXT || last->flow == FLOW_CALL || last->flow == FLOW_BRANCH;
    if (!goes_on)
        reader->effect = reader->at_branch;
    return goes_on;
}

static bool read_up_to(function_reader *reader, uint64_t end)
{
    for (instruction next; reader->address < end && reader->budget; move_past(reader, &next))
        read_next(reader, &next);
    return reader->address == end;
}

step_rule prologue_read(code_reader *code, uint64_t start, uint64_t end, uint64_t pc)
{
    function_reader reader = {code, .budget = MAX_INSTRUCTIONS};
    start_reading(&reader, start);
    if (!read_up_to(&reader, pc))
        return (step_rule){.kind = STEP_UNKNOWN};
    code_effect at_pc = reader.effect;
    read_up_to(&reader, end); /* An alloca further on may have run already, in a loop. */
    return reduce_prologue(&at_pc, reader.size_varies);
}

/* Whether the function so far keeps to the ABI. One that is read from its middle soon does not. */
static bool keeps_to_abi(const function_reader *reader, const instruction *last, bool is_go)
{
    const code_effect *effect = &reader->effect;
    int64_t size = CALL_PUSH_BYTES - (int64_t)effect->registers[REGISTER_SP].offsets[0], slot;
    if (!reader->size_varies &&
        (size < CALL_PUSH_BYTES || (last->flow == FLOW_RETURN && has_frame(effect)) ||
         (last->flow == FLOW_CALL && (!has_frame(effect) || (size % 16 && !is_go)))))
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT && last->flow != FLOW_NEXT && !is_go; i++)
        if (!(SCRATCH_REGISTERS & 1U << i) && i != REGISTER_SP &&
            !symbolic_equal(effect->registers[i], symbolic_register(i)) &&
            !find_saved(effect, i, &slot))
            return false;
    return true;
}

static bool is_one_function(function_reader *reader, uint64_t start, uint64_t pc, bool is_go)
{
    enum {
        NEAREST_COLD_PART = 4096
    }; /* A branch further back may be to a function's rare paths. */
    start_reading(reader, start);
    while (reader->address < pc && reader->budget) {
        instruction next;
        read_next(reader, &next);
        bool leaves =
            next.flow == FLOW_BRANCH || (next.flow == FLOW_JUMP && has_frame(&reader->effect));
        if (!keeps_to_abi(reader, &next, is_go) ||
            (leaves && next.target < start && start - next.target < NEAREST_COLD_PART) ||
            (!move_past(reader, &next) && reader->address > reader->furthest_target))
            return false;
    }
    return reader->address == pc && has_frame(&reader->effect);
}

step_rule prologue_find(code_reader *code, uint64_t pc, bool is_go)
{
    enum { LONGEST_FUNCTION = 16384, STRETCH = sizeof code->bytes / 2 };
    function_reader reader = {code, .budget = MAX_INSTRUCTIONS};
    for (uint64_t start = pc - 1; pc - start < LONGEST_FUNCTION && reader.budget; start--) {
        if (start - CODE_MARGIN < code->start) /* The reader copies what lies ahead. */
            code_at(code, start - STRETCH);
        const uint8_t *bytes = code_at(code, start);
        if (!__builtin_memcmp(bytes, (uint8_t[CODE_MARGIN]){0}, CODE_MARGIN)) /* No code is here. */
            break;
        if (instruction_may_start_function(bytes, start) &&
            is_one_function(&reader, start, pc, is_go))
            return reduce_prologue(&reader.effect, reader.size_varies);
    }
    return (step_rule){.kind = STEP_UNKNOWN};
}
