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
};

static inline size_t registers_context_offset(unsigned number)
{
    static const uint8_t slots[] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    return offsetof(ucontext_t, uc_mcontext.gregs) + slots[number] * sizeof(greg_t);
}

/* Knows a PLT entry (endbr64, or an indirect jump), for which lld writes no tables; and the return
 * from the system call in clone(), where glibc's tables stop. */
static inline int frameless_code_push(const uint8_t *code)
{
    bool is_endbr = code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa;
    const uint8_t *jump = code + (code[0] == 0xf2);
    bool is_jump = jump[0] == 0xff && jump[1] == 0x25;
    bool follows_system_call = code[-2] == 0x0f && code[-1] == 0x05;
    bool tests_result = code[0] == 0x48 && code[1] == 0x85 && code[2] == 0xc0;
    return is_endbr || is_jump || (follows_system_call && tests_result) ? 0 : -1;
}
