/* aarch64. See arch.h. */
#pragma once

enum {
    REGISTER_SPARE = 19,
    REGISTER_FP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_COUNT = 32,
    PROGRAM_COUNTER = 32,
    SIGNAL_CONTEXT_OFFSET = 128, /* After the siginfo_t. */
    ENTRY_CFA_OFFSET = 0,
    COUNTER_ACCESS_REQUEST = 1 << 1,
};

#define SECCOMP_ARCHITECTURE AUDIT_ARCH_AARCH64

static inline long arch_system_call(long number, const long arguments[6])
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = arguments[0];
    register long x1 __asm__("x1") = arguments[1];
    register long x2 __asm__("x2") = arguments[2];
    register long x3 __asm__("x3") = arguments[3];
    register long x4 __asm__("x4") = arguments[4];
    register long x5 __asm__("x5") = arguments[5];
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_top)
{
    register void *x0 __asm__("x0") = argument;
    register void (*x1)(void *) __asm__("x1") = function;
    register void *x2 __asm__("x2") = stack_top;
    __asm__ volatile("mov x19, sp; mov sp, x2; blr x1; mov sp, x19"
                     : "+r"(x0), "+r"(x1), "+r"(x2)
                     :
                     : "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
                       "x15", "x16", "x17", "x18", "x19", "x30", "v0", "v1", "v2", "v3", "v4", "v5",
                       "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24",
                       "v25", "v26", "v27", "v28", "v29", "v30", "v31", "cc", "memory");
}

static inline uint64_t arch_read_context(const ucontext_t *context, uint64_t *registers)
{
    for (unsigned i = 0; i < REGISTER_SP; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[REGISTER_SP] = context->uc_mcontext.sp;
    return context->uc_mcontext.pc;
}

/* The register is part of the instruction. 0 to 30 count events, and 31 counts cycles. */
static inline bool arch_read_counter(uint32_t number, uint64_t *value)
{
    if (number > 31)
        return false;
    __asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,"
                     "26,27,28,29,30\n"
                     "cmp %w1, \\n; b.ne 1f; mrs %0, pmevcntr\\n\\()_el0; b 2f; 1:\n"
                     ".endr\n"
                     "mrs %0, pmccntr_el0; 2:"
                     : "=r"(*value)
                     : "r"(number)
                     : "cc");
    return true;
}

#define PLT_HEADER_PUSH 0xa9bf7bf0 /* stp x16, x30, [sp, #-16]! */

/* The PLT's header, which lazy binding goes through, is that push and then an entry. */
static inline int arch_frameless_push(const uint8_t *code)
{
    for (int back = 1; back <= 4; back++)
        if (((const uint32_t *)code)[-back] == PLT_HEADER_PUSH)
            return 16;
    return 0;
}

/* One of the four instructions of a PLT entry, for which linkers write no tables; or the return
 * from a system call. Reads from code - 4 to code + 4. */
static inline bool arch_is_frameless(const uint8_t *code)
{
    const uint32_t *instruction = (const uint32_t *)code;
    return instruction[0] == PLT_HEADER_PUSH ||
           (instruction[0] & 0x9f00001f) == 0x90000010 || /* adrp x16 */
           (instruction[0] & 0xffc003ff) == 0xf9400211 || /* ldr x17, [x16] */
           (instruction[0] & 0xffc003ff) == 0x91000210 || /* add x16, x16 */
           instruction[0] == 0xd61f0220 ||                /* br x17 */
           instruction[-1] == 0xd4000001;                 /* svc 0 */
}
