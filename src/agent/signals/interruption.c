#include "agent/signals/interruption.h"

#include <errno.h>
#include <linux/futex.h>

#include "agent/signals/context.h"
#include "agent/signals/ownership.h"
#include "agent/signals/stubs.h"

enum { FUTEX_LOCK_PI_2 = 13 };

static _Thread_local volatile uint32_t samples, strays;

/* The wrapped call with a mask of its own that this thread is in. */
static _Thread_local volatile struct {
    bool is_open;
    uint32_t handlers; /* When it began. One that has run since may have jumped out of it. */
    signal_mask held;
    uint64_t sp; /* At the system call. */
} masked_call;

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

/* The call's own mask is gone once our handler returns. So what is pending stays blocked until the
 * wrapper has called again, and then comes under that mask. */
static void hold_pending_signals(ucontext_t *context)
{
    if (!masked_call.is_open || masked_call.handlers != stubs_entered)
        return;
    signal_mask pending =
        system_pending_signals() & ~*context_mask(context) & ~ownership_free() & ~GLIBC_SIGNALS;
    if (!pending || has_handler_without_stub())
        return;
    *context_mask(context) |= pending;
    masked_call.held |= pending;
    masked_call.sp = (uint64_t)CONTEXT_SP(context);
}

void interruption_open_masked_call(void)
{
    masked_call = (typeof(masked_call)){.is_open = true, .handlers = stubs_entered};
}

signal_mask interruption_held(void)
{
    return masked_call.held;
}

void interruption_close_masked_call(signal_mask held)
{
    masked_call.is_open = false;
    held |= masked_call.held;
    masked_call.held = 0;
    if (held)
        system_change_mask(SIG_UNBLOCK, held);
}

void interruption_hide_held(ucontext_t *context)
{
    if (masked_call.held && masked_call.sp == (uint64_t)CONTEXT_SP(context))
        *context_mask(context) &= ~masked_call.held;
}

void interruption_settle(ucontext_t *context, signal_origin origin)
{
    strays += origin == RAISED_ANYWHERE;
    /* Returning from any handler makes restart_syscall fail with EINTR. */
    if ((long)CONTEXT_RESULT(context) == -EINTR ||
        CONTEXT_CALL_NUMBER(context) == SYS_restart_syscall) {
        samples++;
        hold_pending_signals(context);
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
