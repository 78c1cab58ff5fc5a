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

#define REGISTERS_STORE(values, pc)                                                                \
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,"   \
                     "25,26,27,28,29,30\n"                                                         \
                     "str x\\n, [%1, 8 * \\n]\n"                                                   \
                     ".endr\n"                                                                     \
                     "mov %0, sp; str %0, [%1, 8 * 31]; adr %0, ."                                 \
                     : "=&r"(pc)                                                                   \
                     : "r"(values)                                                                 \
                     : "memory")
