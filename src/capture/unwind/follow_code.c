#include "capture/unwind/follow_code.h"

#include "capture/unwind/code_effect.h"

/* Enough for the unrolled kernels of BLAS and for an interpreter's main function. Together they
 * bound one search to about half a millisecond, and its result is cached. */
enum { MAX_INSTRUCTIONS = 16384, MAX_BLOCKS = 400 };

/* Instructions that run in a row, up to the first that may lead elsewhere. */
typedef struct {
    uint64_t start;
    uint16_t previous; /* The block that leads here. */
    uint16_t doubt;    /* Of the way from the first block. */
    bool is_explored, ends_in_branch;
} code_block;

/* What follows a call that never returns, or the jump of a switch, may belong to another frame. So
 * the search takes the way that passes the fewest of them. Padding after a call is a sign that the
 * function has ended. */
enum { DOUBT_OF_CALL = 1, DOUBT_OF_COMPUTED_JUMP = 16, DOUBT_OF_PADDING = 64 };

typedef struct {
    code_reader *code;
    bool starts_after_call;
    bool is_inconclusive; /* Some path returns, or was not followed to its end. */
    unsigned instructions, block_count;
    code_block blocks[MAX_BLOCKS];
    /* Of the path that was found: */
    code_effect effect;
    symbolic_value return_address;
    bool is_doubtful, pops_frame_pointer;
} path_search;

static void add_block(path_search *search, uint64_t start, const code_block *from, unsigned doubt)
{
    code_block added = {start, (uint16_t)(from - search->blocks),
                        .doubt = (uint16_t)(from->doubt + doubt)};
    for (code_block *known = search->blocks; known < search->blocks + search->block_count; known++)
        if (known->start == start) {
            if (!known->is_explored && added.doubt < known->doubt)
                *known = added;
            return;
        }
    if (search->block_count < MAX_BLOCKS)
        search->blocks[search->block_count++] = added;
    else
        search->is_inconclusive = true;
}

/* Of the least doubtful, the last in memory: that leaves loops soonest. */
static code_block *choose_block(path_search *search)
{
    code_block *best = NULL;
    for (code_block *next = search->blocks; next < search->blocks + search->block_count; next++)
        if (!next->is_explored && (!best || next->doubt < best->doubt ||
                                   (next->doubt == best->doubt && next->start > best->start)))
            best = next;
    return best;
}

/* Returns the address after the block's last instruction. `effect` may be NULL. */
static uint64_t run_block(path_search *search, uint64_t address, code_effect *effect,
                          instruction *last)
{
    do {
        code_decode(search->code, &address, last);
        if (effect)
            code_effect_add(effect, last);
        if (++search->instructions >= MAX_INSTRUCTIONS)
            last->flow = FLOW_STOP;
    } while (last->flow == FLOW_NEXT);
    return address;
}

static bool is_at_or_above(symbolic_value a, symbolic_value b)
{
    return a.base != NO_REGISTER && symbolic_is_sum(a, b.base) && !b.loads &&
           a.offsets[0] >= b.offsets[0];
}

/* Whether a callee plainly comes back, as the helpers of assembly do. They are often called with no
 * frame, or with the stack out of alignment. */
static bool is_sure_to_return(path_search *search, uint64_t address)
{
    enum { MAX_NESTING = 2, LONGEST_HELPER = 2048 }; /* Instructions. */
    uint64_t returns[MAX_NESTING];
    unsigned nesting = 0, limit = search->instructions + LONGEST_HELPER;
    while (address && search->instructions < limit) {
        instruction last;
        address = run_block(search, address, NULL, &last);
        if (last.is_plain_return) {
            if (!nesting)
                return true;
            address = returns[--nesting];
        } else if (last.flow == FLOW_CALL && nesting < MAX_NESTING) {
            returns[nesting++] = address;
            address = last.target;
        } else if (last.flow != FLOW_BRANCH) {
            address = last.flow == FLOW_JUMP ? last.target : 0;
        }
    }
    return false;
}

/* Works out the effect of the path that ends with `last`. Returns false if it shows no frame. */
static bool replay_path(path_search *search, const code_block *last)
{
    uint16_t path[MAX_BLOCKS];
    unsigned length = 0;
    for (const code_block *block = last; block != search->blocks;
         block = &search->blocks[block->previous])
        path[length++] = (uint16_t)(block - search->blocks);
    path[length++] = 0;

    code_effect *effect = &search->effect;
    symbolic_value *sp = &effect->registers[REGISTER_SP];
    symbolic_value sp_at_call = symbolic_register(NO_REGISTER);
    uint64_t start = search->blocks[0].start;
    instruction end = {.flow = FLOW_STOP};
    code_effect_start(effect);
    search->is_doubtful =
        search->starts_after_call &&
        !(instruction_decode_call_before(code_at(search->code, start), start, &end) &&
          is_sure_to_return(search, end.target));
    if (search->is_doubtful)
        sp_at_call = *sp;
    while (length--) {
        run_block(search, search->blocks[path[length]].start, effect, &end);
        bool may_not_return = end.flow == FLOW_CALL &&
                              (search->is_doubtful || !is_sure_to_return(search, end.target));
        if (may_not_return) /* Assembly knows which registers its own helpers keep. */
            code_effect_forget(effect, SCRATCH_REGISTERS);
        if (may_not_return && !is_at_or_above(sp_at_call, *sp))
            sp_at_call = *sp;
        search->is_doubtful |=
            may_not_return || end.flow == FLOW_SWITCH || end.flow == FLOW_INDIRECT;
    }
    /* A function that makes calls has a frame. If none was undone, the call did not return and the
     * path ran on into the next function. */
    if (end.flow == FLOW_STOP || (is_at_or_above(sp_at_call, *sp) && end.flow != FLOW_RETPOLINE))
        return false;

    search->is_inconclusive = true;
    search->pops_frame_pointer |=
        symbolic_equal(effect->registers[REGISTER_FP], (symbolic_value){REGISTER_FP, .loads = 1});
#ifdef __x86_64__
    search->return_address = code_effect_load(effect, *sp);
#else
    search->return_address = effect->registers[REGISTER_RETURN];
    /* If the jump stays in the function, the register has what its last call left. */
    if (end.flow == FLOW_INDIRECT && !search->return_address.loads)
        return false;
#endif
    *sp = symbolic_plus(*sp, CALL_PUSH_BYTES);
    return sp->base != NO_REGISTER && search->return_address.base != NO_REGISTER;
}

/* Compilers move rare paths, which often end in abort(), to a place before all functions. What
 * follows a call there is a part of another function. They are reached by a long branch back. */
static bool may_be_cold(const path_search *search, const code_block *block)
{
    enum { SHORT_BRANCH = 128 };
    for (; block->start < search->blocks[0].start; block = &search->blocks[block->previous])
        if (block->start + SHORT_BRANCH < search->blocks[block->previous].start &&
            search->blocks[block->previous].ends_in_branch)
            return true;
    return false;
}

static unsigned doubt_after_call(code_reader *code, uint64_t address)
{
    instruction next;
    code_decode(code, &address, &next);
    return next.is_padding ? DOUBT_OF_PADDING : DOUBT_OF_CALL;
}

static bool find_path(path_search *search, code_reader *code, const stack_cursor *at,
                      bool is_generated)
{
    search->code = code;
    search->starts_after_call = !at->is_interrupted;
    search->is_inconclusive = search->pops_frame_pointer = false;
    search->instructions = 0;
    search->block_count = 1;
    search->blocks[0] = (code_block){.start = at->registers.pc};
    const code_block *computed_jump = NULL;
    for (code_block *block; (block = choose_block(search));) {
        instruction last;
        uint64_t next = run_block(search, block->start, NULL, &last);
        block->is_explored = true;
        block->ends_in_branch = last.flow == FLOW_BRANCH;
        if (last.flow == FLOW_BRANCH || last.flow == FLOW_JUMP)
            add_block(search, last.target, block, 0);
        if (last.flow == FLOW_BRANCH)
            add_block(search, next, block, 0);
        else if (last.flow == FLOW_CALL && !may_be_cold(search, block))
            add_block(search, next, block, doubt_after_call(code, next));
        else if (last.flow == FLOW_SWITCH && !is_generated)
            add_block(search, next, block, DOUBT_OF_COMPUTED_JUMP);
        else if (last.flow == FLOW_INDIRECT && !is_generated && !computed_jump)
            computed_jump = block;
        else if ((last.flow == FLOW_RETURN || last.flow == FLOW_RETPOLINE) &&
                 replay_path(search, block))
            return true;
        if (search->instructions >= MAX_INSTRUCTIONS) {
            search->is_inconclusive = true;
            return false;
        }
    }
    return computed_jump && replay_path(search, computed_jump);
}

/* Whether `value` is the word at some distance from `cfa`, which is then given in words. */
static bool is_saved_at(symbolic_value value, symbolic_value cfa, int64_t *slot)
{
    int64_t distance = (int64_t)value.offsets[0] - cfa.offsets[0];
    *slot = distance / 8;
    return value.base == cfa.base && value.loads == 1 && !value.offsets[1] && distance % 8 == 0;
}

static step_rule reduce_path(const path_search *found)
{
    symbolic_value cfa = found->effect.registers[REGISTER_SP];
    symbolic_value fp = found->effect.registers[REGISTER_FP];
    int64_t return_slot = 0, fp_slot = 0;
    step_rule rule = {
        .kind = STEP_SIMPLE,
        .is_doubtful = found->is_doubtful,
        .cfa_register = cfa.base,
        .cfa_offset = cfa.offsets[0],
        .return_is_in_register =
            symbolic_equal(found->return_address, symbolic_register(REGISTER_RETURN)),
        .frame_pointer = symbolic_equal(fp, symbolic_register(REGISTER_FP)) ? FP_UNCHANGED
                         : fp.base == NO_REGISTER                           ? FP_LOST
                                                                            : FP_AT_CFA_OFFSET,
    };
    bool fits =
        !cfa.loads &&
        (rule.return_is_in_register || is_saved_at(found->return_address, cfa, &return_slot)) &&
        (rule.frame_pointer != FP_AT_CFA_OFFSET || is_saved_at(fp, cfa, &fp_slot));
    rule.return_slot = return_slot;
    rule.frame_pointer_slot = fp_slot;
    if (!fits || rule.cfa_offset != cfa.offsets[0] || rule.return_slot != return_slot ||
        rule.frame_pointer_slot != fp_slot)
        rule.kind = STEP_IN_FULL;
    return rule;
}

/* The rule at `address` also holds after each instruction that leaves its registers alone. */
static uint64_t find_end_of_rule(code_reader *code, uint64_t address, step_rule rule)
{
    enum { FURTHEST = 256 }; /* No entry of the cache spans more. */
    uint32_t used = (uint32_t)(1ULL << REGISTER_SP | 1ULL << REGISTER_FP | 1ULL << REGISTER_RETURN |
                               1ULL << rule.cfa_register);
    for (uint64_t limit = address + FURTHEST;;) {
        uint64_t start = address;
        instruction next;
        code_decode(code, &address, &next);
        uint64_t touched = next.clobbered;
        for (unsigned i = 0; i < next.move_count; i++)
            touched |= 1ULL << next.moves[i].which;
        if (next.flow != FLOW_NEXT || touched & used || address >= limit)
            return start + 1;
    }
}

step_rule follow_to_return(code_reader *code, const stack_cursor *at, bool is_generated,
                           uint64_t *end)
{
    path_search search;
    step_rule rule = {.kind = STEP_NEVER_RETURNS};
    if (find_path(&search, code, at, is_generated))
        rule = reduce_path(&search);
    else if (search.is_inconclusive)
        rule.kind = STEP_UNKNOWN;
    /* A JIT's functions, and the stubs of its runtime, may pop their arguments as they return. */
    if (rule.kind == STEP_IN_FULL &&
        (is_generated ||
         symbolic_equal(search.return_address, (symbolic_value){REGISTER_FP, 1, {8}})))
        rule = (step_rule){.kind = STEP_UNKNOWN};
    if (rule.kind == STEP_UNKNOWN && search.pops_frame_pointer && CALL_PUSH_BYTES > 0)
        rule = step_frame_pointer_rule();
    *end = at->is_interrupted ? find_end_of_rule(code, at->registers.pc, rule) : at->registers.pc;
    return rule;
}

/* Loads only from the stack below `top`: other memory might be unmapped at any moment. */
static bool evaluate(symbolic_value value, const register_set *registers, memory_reader *memory,
                     uint64_t top, uint64_t *result)
{
    enum { RED_ZONE = 128 }; /* A function may use this much below the stack pointer. */
    if (!registers_get(registers, value.base, result))
        return false;
    *result += (uint64_t)value.offsets[0];
    for (unsigned i = 1; i <= value.loads; i++) {
        if (*result + RED_ZONE < registers->values[REGISTER_SP] || *result >= top ||
            !memory_read_word(memory, *result, result))
            return false;
        *result += (uint64_t)value.offsets[i];
    }
    return true;
}

bool follow_step(code_reader *code, stack_cursor *at, bool is_generated)
{
    path_search search;
    const register_set *registers = &at->registers;
    register_set caller = {0};
    uint64_t cfa;
    if (!find_path(&search, code, at, is_generated) ||
        !evaluate(search.effect.registers[REGISTER_SP], registers, code->memory,
                  registers->values[REGISTER_SP] + LARGEST_FRAME, &cfa) ||
        !step_is_upward(at, cfa) ||
        !evaluate(search.return_address, registers, code->memory, cfa, &caller.pc))
        return false;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (i != REGISTER_RETURN &&
            evaluate(search.effect.registers[i], registers, code->memory, cfa, &caller.values[i]))
            caller.known |= 1U << i;
    caller.pc = step_strip_signature(caller.pc);
    caller.values[REGISTER_SP] = cfa;
    caller.known |= 1U << REGISTER_SP;
    *at = (stack_cursor){.registers = caller};
    return true;
}
