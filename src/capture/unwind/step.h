/* Steps from a frame's registers to its caller's. There are two ways. Nearly every row of call
 * frame information reduces to a one-word step_rule, which can be cached and takes a few
 * instructions to follow, but recovers only the stack and frame pointers. Following the whole row
 * recovers every register. Async-signal-safe. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/unwind/registers.h"

typedef enum {
    STEP_UNKNOWN,
    STEP_SIMPLE,        /* The other fields of the rule say how. */
    STEP_IN_FULL,       /* The step does not fit in a rule. */
    STEP_NEVER_RETURNS, /* From a table, this marks the thread's entry point. */
} step_kind;

/* Where the caller's frame pointer is. */
typedef enum { FP_UNCHANGED, FP_AT_CFA_OFFSET, FP_AT_FP, FP_LOST } frame_pointer_place;

typedef struct {
    uint64_t kind : 2;
    uint64_t cfa_register : 5;
    uint64_t cfa_is_loaded : 1; /* The CFA is the word at register + offset, and not that sum. */
    uint64_t return_is_in_register : 1;
    uint64_t frame_pointer : 2;
    uint64_t is_doubtful : 1; /* It was read from code that may not be what runs next. */
    int64_t return_slot : 15, frame_pointer_slot : 15; /* In words from the CFA. */
    int64_t cfa_offset : 22;
} step_rule;

/* A whole stack, by the usual limit. An address further from the stack pointer is elsewhere. */
enum { LARGEST_FRAME = 8 << 20 };

/* For a function whose frame pointer points at the caller's, with the return address above it. */
static inline step_rule step_frame_pointer_rule(void)
{
    return (step_rule){.kind = STEP_SIMPLE,
                       .cfa_register = REGISTER_FP,
                       .cfa_offset = 16,
                       .return_slot = -1,
                       .frame_pointer = FP_AT_CFA_OFFSET,
                       .frame_pointer_slot = -2};
}

/* The rule at `address`. It holds from `*start` to `*end`. */
step_rule step_read_rule(const module *in, uint64_t address, uint64_t *start, uint64_t *end);

/* A frame that a walk has reached. */
typedef struct {
    register_set registers;
    bool is_interrupted; /* Its pc is the next instruction to run, and not a return address. */
} stack_cursor;

/* An address inside the frame's current instruction. A return address is past the call, and may be
 * in the next function. */
static inline uint64_t cursor_address(const stack_cursor *at)
{
    return at->registers.pc - !at->is_interrupted;
}

/* Each step returns false, and leaves the cursor as it was, if the caller cannot be found. */

bool step_by_row(stack_cursor *at, const module *in, memory_reader *memory);

/* From the code that a signal handler returns to, into the code that the signal interrupted. */
bool step_through_signal(stack_cursor *at, memory_reader *memory);

/* Stacks grow down, so a caller that is not higher is wrong, and might make the walk go round. An
 * interrupted function may have pushed nothing yet, or be in the middle of switching stacks. */
static inline bool step_is_upward(const stack_cursor *at, uint64_t caller_sp)
{
    return caller_sp > at->registers.values[REGISTER_SP] || at->is_interrupted;
}

/* Arm's pointer authentication signs a return address in the bits above the address. */
static inline uint64_t step_strip_signature(uint64_t return_address)
{
#ifdef __aarch64__
    /* Only the processor knows how many bits that is. Older ones take this for a no-op. */
    register uint64_t x30 __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(x30)); /* xpaclri */
    return_address = x30;
#endif
    return frame_address(return_address);
}

/* For a STEP_SIMPLE rule. It is inline because a walk spends its time here. */
__attribute__((always_inline)) static inline bool step_by_rule(stack_cursor *at, step_rule rule,
                                                               memory_reader *memory)
{
    register_set *registers = &at->registers;
    uint64_t cfa, pc, fp = registers->values[REGISTER_FP];
    if (!registers_get(registers, rule.cfa_register, &cfa))
        return false;
    cfa += (uint64_t)rule.cfa_offset;
    if ((rule.cfa_is_loaded && !memory_read_word(memory, cfa, &cfa)) || !step_is_upward(at, cfa))
        return false;
    bool has_pc = rule.return_is_in_register
                      ? registers_get(registers, REGISTER_RETURN, &pc)
                      : memory_read_word(memory, cfa + (uint64_t)rule.return_slot * 8, &pc);
    if (!has_pc || !pc)
        return false;

    bool has_fp = registers->known & 1U << REGISTER_FP;
    if (rule.frame_pointer == FP_AT_CFA_OFFSET)
        has_fp = memory_read_word(memory, cfa + (uint64_t)rule.frame_pointer_slot * 8, &fp);
    else if (rule.frame_pointer != FP_UNCHANGED)
        has_fp = has_fp && rule.frame_pointer == FP_AT_FP && memory_read_word(memory, fp, &fp);
    registers->pc = step_strip_signature(pc);
    registers->known = 1U << REGISTER_SP | (uint32_t)has_fp << REGISTER_FP;
    registers->values[REGISTER_SP] = cfa;
    registers->values[REGISTER_FP] = fp;
    at->is_interrupted = false;
    return true;
}
