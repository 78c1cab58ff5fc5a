/* The registers that the kernel saves for a signal handler, as far as they tell of a system call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "agent/guest/system.h"

#ifdef __x86_64__

typedef uint16_t call_instruction;
#define CALL_INSTRUCTION 0x050f /* syscall */
#define CONTEXT_PC(context) (context)->uc_mcontext.gregs[REG_RIP]
#define CONTEXT_SP(context) (context)->uc_mcontext.gregs[REG_RSP]
#define CONTEXT_RESULT(context) (context)->uc_mcontext.gregs[REG_RAX]
#define CONTEXT_CALL_NUMBER(context) (context)->uc_mcontext.gregs[REG_RAX]
#define CONTEXT_SECOND_ARGUMENT(context) (context)->uc_mcontext.gregs[REG_RSI]
#define CONTEXT_FLAGS(context) (context)->uc_mcontext.gregs[REG_EFL]

/* At a system call instruction: false if the thread cannot have executed it yet. The instruction
 * leaves the address after it in rcx, except on processors with FRED, which a trial shows. */
static inline bool context_may_have_entered(const ucontext_t *context)
{
    long result = SYS_getpid, left = 0;
    system_list_call(getpid);
    __asm__ volatile("syscall" : "+a"(result), "+c"(left) : : "r11", "memory");
    return !left || context->uc_mcontext.gregs[REG_RCX] == CONTEXT_PC(context) + 2;
}

#else

typedef uint32_t call_instruction;
#define CALL_INSTRUCTION 0xd4000001 /* svc 0 */
#define CONTEXT_PC(context) (context)->uc_mcontext.pc
#define CONTEXT_SP(context) (context)->uc_mcontext.sp
#define CONTEXT_RESULT(context) (context)->uc_mcontext.regs[0]
#define CONTEXT_CALL_NUMBER(context) (context)->uc_mcontext.regs[8]
#define CONTEXT_SECOND_ARGUMENT(context) (context)->uc_mcontext.regs[1]
#define CONTEXT_FLAGS(context) (context)->uc_mcontext.pstate

static inline bool context_may_have_entered(const ucontext_t *context)
{
    (void)context;
    return true;
}

#endif

/* The mask that the thread gets back when the handler returns. */
static inline signal_mask *context_mask(ucontext_t *context)
{
    return system_mask_in(&context->uc_sigmask);
}

static inline bool context_is_call_instruction(uint64_t address)
{
    call_instruction found = 0;
    if (system_can_read(address & -8UL) && system_can_read((address + sizeof found - 1) & -8UL))
        __builtin_memcpy(&found, (const void *)address, sizeof found);
    return found == CALL_INSTRUCTION;
}
