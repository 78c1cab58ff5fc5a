/* x86-64. See arch.h. */
#pragma once

enum {
    REGISTER_SPARE = 3, /* rbx, which holds the frame's address in the lazy binding trampoline. */
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_RETURN = 16,
    REGISTER_COUNT = 17,
    PROGRAM_COUNTER = 16,
    SIGNAL_CONTEXT_OFFSET = 0,
    ENTRY_CFA_OFFSET = 8,
    COUNTER_ACCESS_REQUEST = 0,
};

#define SECCOMP_ARCHITECTURE AUDIT_ARCH_X86_64

static inline long arch_system_call(long number, const long arguments[6])
{
    register long r10 __asm__("r10") = arguments[3];
    register long r8 __asm__("r8") = arguments[4];
    register long r9 __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
                       "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_top)
{
    __asm__ volatile("mov %%rsp, %%rbx; mov %%rdx, %%rsp; call *%%rsi; mov %%rbx, %%rsp"
                     : "+D"(argument), "+S"(function), "+d"(stack_top)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

static inline uint64_t arch_read_context(const ucontext_t *context, uint64_t *registers)
{
    static const uint8_t slots[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        registers[i] = (uint64_t)context->uc_mcontext.gregs[slots[i]];
    return registers[REGISTER_RETURN];
}

static inline bool arch_read_counter(uint32_t number, uint64_t *value)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    *value = (uint64_t)high << 32 | low;
    return true;
}

/* A PLT entry (endbr64, or an indirect jump), for which lld writes no tables; or the return from
 * the system call in clone(), where glibc's tables stop. Reads from code - 4 to code + 4. */
static inline bool arch_is_frameless(const uint8_t *code)
{
    bool is_endbr = code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa;
    const uint8_t *jump = code + (code[0] == 0xf2);
    bool tests_result = code[0] == 0x48 && code[1] == 0x85 && code[2] == 0xc0;
    return is_endbr || (jump[0] == 0xff && jump[1] == 0x25) ||
           (code[-2] == 0x0f && code[-1] == 0x05 && tests_result);
}

static inline int arch_frameless_push(const uint8_t *code)
{
    (void)code;
    return 0;
}
