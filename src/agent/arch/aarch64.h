/* aarch64. See arch.h. */
#pragma once

enum {
    COUNTER_ACCESS_REQUEST = 1 << 1,
};

#define SECCOMP_ARCHITECTURE AUDIT_ARCH_AARCH64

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
