/* The C library's functions for signal actions, masks and stacks. See agent/signals.h. */
#include "agent/signals.h"
#include "agent/guest/libc.h"
#include "agent/handler_masks.h"
#include "agent/thread.h"

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    if (number != SAMPLING_SIGNAL)
        return handler_masks_change_action(number, action, before);
    if (!signals_are_shared())
        return NEXT(sigaction)(number, action, before);
    signals_change_action(action, before);
    return 0;
}

static sighandler_t change_handler(typeof(signal) *next, int number, sighandler_t handler,
                                   int flags)
{
    if (number != SAMPLING_SIGNAL || !signals_are_shared() || handler == SIG_ERR) {
        sighandler_t old = next(number, handler);
        if (old != SIG_ERR)
            handler_masks_forget(number);
        return old;
    }
    struct sigaction before;
    signals_change_action(&(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &before);
    return before.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return change_handler(NEXT(signal), number, handler, SA_RESTART);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return change_handler(NEXT(sysv_signal), number, handler, SA_RESETHAND | SA_NODEFER);
}

/* Their other names. The first is what signal() means in strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int, sighandler_t) __attribute__((alias("sysv_signal")));
EXPORTED sighandler_t bsd_signal(int, sighandler_t)
__THROW __attribute__((alias("signal")));
EXPORTED sighandler_t ssignal(int, sighandler_t) __attribute__((alias("signal")));

EXPORTED int sigignore(int number)
{
    return sigaction(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    bool holds = handler == SIG_HOLD;
    struct sigaction before;
    sigset_t one = {0}, blocked;
    if (sigaddset(&one, number) ||
        sigaction(number, holds ? NULL : &(struct sigaction){.sa_handler = handler}, &before) ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked))
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : before.sa_handler;
}

static signal_mask mask_after(int how, signal_mask before, signal_mask change)
{
    return how == SIG_BLOCK ? before | change : how == SIG_UNBLOCK ? before & ~change : change;
}

static int change_mask(typeof(sigprocmask) *next, int how, const sigset_t *change, sigset_t *before)
{
    thread_state *thread = current_thread;
    if (!thread || (change && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return next(how, change, before);

    signal_mask real = system_change_mask(SIG_BLOCK, 0);
    signal_mask seen = signals_program_mask(&thread->signals, real);
    sigset_t adjusted;
    if (change) {
        adjusted = *change;
        bool really_blocked =
            signals_change_mask(thread, real, mask_after(how, seen, *system_mask_in(change)));
        if (!really_blocked && how != SIG_UNBLOCK)
            *system_mask_in(&adjusted) &= ~SAMPLING_BIT;
        if (!really_blocked && real & SAMPLING_BIT)
            system_change_mask(SIG_UNBLOCK, SAMPLING_BIT);
    }
    int result = next(how, change ? &adjusted : NULL, before);
    if (result == 0 && before)
        *system_mask_in(before) |= seen & SAMPLING_BIT;
    return result;
}

EXPORTED int sigprocmask(int how, const sigset_t *change, sigset_t *before)
{
    return change_mask(NEXT(sigprocmask), how, change, before);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *change, sigset_t *before)
{
    return change_mask(NEXT(pthread_sigmask), how, change, before);
}

EXPORTED int sigsuspend(const sigset_t *mask)
{
    thread_state *thread = current_thread;
    if (thread)
        thread->signals.suspended = !(*system_mask_in(mask) & SAMPLING_BIT);
    int result = NEXT(sigsuspend)(mask);
    if (thread)
        thread->signals.suspended = false;
    signals_resume(thread);
    return result;
}

EXPORTED int sigwait(const sigset_t *set, int *number)
{
    int result = NEXT(sigwait)(set, number);
    signals_resume(current_thread);
    return result;
}

EXPORTED int sigtimedwait(const sigset_t *set, siginfo_t *signal, const struct timespec *timeout)
{
    int result = NEXT(sigtimedwait)(set, signal, timeout);
    signals_resume(current_thread);
    return result;
}

EXPORTED int sigwaitinfo(const sigset_t *set, siginfo_t *signal)
{
    return sigtimedwait(set, signal, NULL);
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *before)
{
    thread_state *thread = current_thread;
    if (stack && signals_are_shared())
        handler_masks_expect_own_stack();
    return thread ? signals_change_stack(thread, stack, before) : NEXT(sigaltstack)(stack, before);
}
