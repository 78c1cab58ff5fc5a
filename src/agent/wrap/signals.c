/* The C library's functions for signal actions, masks and stacks. See agent/signals/. */
#include <errno.h>

#include "agent/guest/libc.h"
#include "agent/sample/sampler.h"
#include "agent/signals/actions.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/signals/ownership.h"
#include "agent/signals/signal_stack.h"

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    return actions_change(number, action, before);
}

static sighandler_t change_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, before;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if ((!(flags & SA_NODEFER) && sigaddset(&action.sa_mask, number)) ||
        actions_change(number, &action, &before))
        return SIG_ERR;
    return before.sa_handler;
}

/* The signals for which signal() is to leave out SA_RESTART. */
static sigset_t interrupting;

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return change_handler(number, handler, sigismember(&interrupting, number) ? 0 : SA_RESTART);
}

EXPORTED int siginterrupt(int number, int interrupts)
{
    struct sigaction action;
    if (actions_change(number, NULL, &action))
        return -1;
    (interrupts ? sigaddset : sigdelset)(&interrupting, number);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return actions_change(number, &action, NULL);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return change_handler(number, handler, SA_RESETHAND | SA_NODEFER);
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

static int change_one(int how, int number, sigset_t *before)
{
    sigset_t one = {0};
    return sigaddset(&one, number) ?: sigprocmask(how, &one, before);
}

EXPORTED int sighold(int number)
{
    return change_one(SIG_BLOCK, number, NULL);
}

EXPORTED int sigrelse(int number)
{
    return change_one(SIG_UNBLOCK, number, NULL);
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    bool holds = handler == SIG_HOLD;
    struct sigaction before;
    sigset_t blocked;
    if (sigaction(number, holds ? NULL : &(struct sigaction){.sa_handler = handler}, &before) ||
        change_one(holds ? SIG_BLOCK : SIG_UNBLOCK, number, &blocked))
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : before.sa_handler;
}

static int change_by_libc(int how, const signal_mask *change, signal_mask *before)
{
    sigset_t wanted = {{change ? *change : 0}}, old = {0};
    int error = NEXT(pthread_sigmask)(how, change ? &wanted : NULL, &old);
    *before = *system_mask_in(&old);
    return error;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *change, sigset_t *before)
{
    signal_mask wanted = change ? *system_mask_in(change) & ~GLIBC_SIGNALS : 0;
    return masks_change(change_by_libc, how, change ? &wanted : NULL,
                        before ? system_mask_in(before) : NULL);
}

EXPORTED int sigprocmask(int how, const sigset_t *change, sigset_t *before)
{
    int error = pthread_sigmask(how, change, before);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

/* A context that was saved has a real mask already, and the thread's belief goes with that. One
 * whose mask the program has filled in is given a real one. */
static void accept_context(const ucontext_t *context)
{
    signal_mask *mask = system_mask_in(&context->uc_sigmask);
    if (*mask & (ownership_free() | BUS_BIT) && ownership_borrowed()) {
        signal_mask real = masks_accept(*mask);
        if (real != *mask)
            *mask = real;
    }
}

EXPORTED int setcontext(const ucontext_t *context)
{
    accept_context(context);
    return NEXT(setcontext)(context);
}

EXPORTED int swapcontext(ucontext_t *saved, const ucontext_t *context)
{
    accept_context(context);
    return NEXT(swapcontext)(saved, context);
}

EXPORTED int signalfd(int file, const sigset_t *signals, int flags)
{
    int result = NEXT(signalfd)(file, signals, flags);
    if (result >= 0) {
        signal_mask ours = *system_mask_in(signals) & ownership_free();
        masks_give_up(*system_mask_in(signals));
        handler_drop_waiting_samples(ours);
    }
    return result;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *before)
{
    int result = signal_stack_change(stack, before);
    if (stack && result == 0)
        sampler_go_on();
    return result;
}
