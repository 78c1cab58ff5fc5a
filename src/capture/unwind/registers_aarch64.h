/* aarch64. See registers.h. */
#pragma once

enum {
    REGISTER_FP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    PROGRAM_COUNTER = 32,
    CALL_PUSH_BYTES = 0,
    SIGNAL_CONTEXT_OFFSET = 128,    /* After the siginfo_t. */
    SCRATCH_REGISTERS = 0x4007ffff, /* x0 to x18, and x30. */
};

/* x0 to x30, sp and pc are in DWARF's order there. */
static inline size_t registers_context_offset(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}
