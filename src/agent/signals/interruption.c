#include "agent/signals/interruption.h"

#include <errno.h>
#include <linux/futex.h>

#include "agent/signals/context.h"
#include "agent/signals/ownership.h"
#include "agent/signals/stubs.h"

enum { FUTEX_LOCK_PI_2 = 13 };

static _Thread_local volatile uint32_t samples, strays;

/* The kernel restarts these whatever a handler's flags are. */
static bool always_restarts(const ucontext_t *context)
{
    int operation = (int)CONTEXT_SECOND_ARGUMENT(context) & FUTEX_CMD_MASK;
    switch (CONTEXT_CALL_NUMBER(context)) {
#ifdef SYS_fork
    case SYS_fork:
    case SYS_vfork:
#endif
    case SYS_clone:
    case SYS_clone3:
    case SYS_execve:
    case SYS_execveat:
    case SYS_ptrace:
    case SYS_seccomp:
        return true;
    case SYS_futex:
        return operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2 ||
               operation == FUTEX_WAIT_REQUEUE_PI;
    default:
        return false;
    }
}

/* Whether the first handler that these signals will start lacks SA_RESTART. */
static bool ends_calls(signal_mask signals)
{
    for (; signals; signals &= signals - 1) {
        kernel_action action = system_read_action(__builtin_ctzll(signals) + 1);
        if (system_is_handler(action.handler))
            return !(action.flags & SA_RESTART);
    }
    return false;
}

void interruption_settle(ucontext_t *context, signal_origin origin)
{
    strays += origin == RAISED_ANYWHERE;
    /* Returning from any handler makes restart_syscall fail with EINTR. */
    if ((long)CONTEXT_RESULT(context) == -EINTR ||
        CONTEXT_CALL_NUMBER(context) == SYS_restart_syscall) {
        samples++;
        return;
    }
    if (origin == RAISED_IN_USER_MODE)
        return;
    /* To restart a call, the kernel has moved the thread back to its instruction. */
    signal_mask coming = system_pending_signals() & ~*context_mask(context) & ~ownership_free();
    if (coming && context_is_call_instruction(CONTEXT_PC(context)) &&
        context_may_have_entered(context) && !always_restarts(context) && ends_calls(coming)) {
        CONTEXT_PC(context) += sizeof(call_instruction);
        CONTEXT_RESULT(context) = -EINTR;
    }
}

interruption_counts interruption_count(void)
{
    return (interruption_counts){stubs_entered, samples, strays};
}

/* One that was set behind our back may have run uncounted. Those for faults cannot end a call, and
 * nobody waits for glibc's. */
static bool has_handler_without_stub(void)
{
    signal_mask left = ~(FAULT_SIGNALS | GLIBC_SIGNALS | ownership_borrowed());
    for (; left; left &= left - 1) {
        kernel_action action = system_read_action(__builtin_ctzll(left) + 1);
        if (system_is_handler(action.handler) && !stubs_handler(action.handler))
            return true;
    }
    return false;
}

bool interruption_was_ours(interruption_counts *since, call_kind kind, const sigset_t *mask)
{
    interruption_counts now = interruption_count();
    if (now.handlers != since->handlers)
        return false;
    bool is_ours = now.strays != since->strays ||
                   (now.samples != since->samples &&
                    (kind == GOES_ON_AFTER_STOP ||
                     (mask && system_pending_signals() & ~*system_mask_in(mask))));
    *since = now;
    return is_ours && !has_handler_without_stub() && stubs_entered == now.handlers;
}
