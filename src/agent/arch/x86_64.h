/* x86-64. See arch.h. */
#pragma once

enum {
    COUNTER_ACCESS_REQUEST = 0,
};

#define SECCOMP_ARCHITECTURE AUDIT_ARCH_X86_64

static inline void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_top)
{
    __asm__ volatile("mov %%rsp, %%rbx; mov %%rdx, %%rsp; call *%%rsi; mov %%rbx, %%rsp"
                     : "+D"(argument), "+S"(function), "+d"(stack_top)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                       "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc", "memory");
}

static inline bool arch_read_counter(uint32_t number, uint64_t *value)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
    *value = (uint64_t)high << 32 | low;
    return true;
}
