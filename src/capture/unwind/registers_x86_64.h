/* x86-64. See registers.h. */
#pragma once

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_COUNT = 16,
    REGISTER_RETURN = 16, /* Only a column of the tables: return addresses are on the stack. */
    PROGRAM_COUNTER = 16,
    CALL_PUSH_BYTES = 8,
    SIGNAL_CONTEXT_OFFSET = 0,
    SCRATCH_REGISTERS = 0x0f37, /* rax, rdx, rcx, rsi, rdi, and r8 to r11. */
};

static inline size_t registers_context_offset(unsigned number)
{
    static const uint8_t slots[] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return offsetof(ucontext_t, uc_mcontext.gregs) + slots[number] * sizeof(greg_t);
}

#define REGISTERS_STORE(values, pc)                                                                \
    __asm__ volatile(".set .Lslot, 0\n"                                                            \
                     ".irp name, rax,rdx,rcx,rbx,rsi,rdi,rbp,rsp,r8,r9,r10,r11,r12,r13,r14,r15\n"  \
                     "mov %%\\name, .Lslot(%1); .set .Lslot, .Lslot + 8\n"                         \
                     ".endr\n"                                                                     \
                     "lea 0(%%rip), %0; nop"                                                       \
                     : "=r"(pc)                                                                    \
                     : "r"(values)                                                                 \
                     : "memory")
