/* syscall(), by which a program can do all that the other wrappers watch for. */
#include <linux/futex.h>
#include <stdarg.h>

#include "agent/guest/libc.h"
#include "agent/lifetime.h"
#include "agent/process.h"
#include "agent/sample/sampler.h"
#include "agent/signals/actions.h"
#include "agent/signals/blocking_call.h"
#include "agent/signals/handler.h"
#include "agent/signals/masks.h"
#include "agent/signals/ownership.h"
#include "agent/signals/ring.h"
#include "agent/wrap/sandbox.h"
#include "base/macros.h"

enum { ARGUMENT_COUNT = 6, NONE = -1 };

static long pass_on(long number, const long *given)
{
    return NEXT(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

/* Calls that no signal handler can restart, with the places of their arguments. The kernel itself
 * counts down the timeouts that are not named. */
typedef struct {
    int number;
    call_kind kind;
    int duration, milliseconds, mask;
} sleeping_call;

static const sleeping_call sleeping_calls[] = {
    {SYS_futex, GOES_ON_AFTER_STOP, 3, NONE, NONE},
    {SYS_nanosleep, GOES_ON_AFTER_STOP, 0, NONE, NONE},
    {SYS_clock_nanosleep, GOES_ON_AFTER_STOP, 2, NONE, NONE},
    {SYS_rt_sigsuspend, GOES_ON_AFTER_STOP, NONE, NONE, 0},
    {SYS_ppoll, GOES_ON_AFTER_STOP, NONE, NONE, 3},
    {SYS_pselect6, GOES_ON_AFTER_STOP, NONE, NONE, 5},
    {SYS_msgrcv, GOES_ON_AFTER_STOP, NONE, NONE, NONE},
    {SYS_msgsnd, GOES_ON_AFTER_STOP, NONE, NONE, NONE},
    {SYS_epoll_pwait, FAILS_AFTER_STOP, NONE, 3, 4},
    {SYS_epoll_pwait2, FAILS_AFTER_STOP, 3, NONE, 4},
    {SYS_rt_sigtimedwait, FAILS_AFTER_STOP, 2, NONE, NONE},
#ifdef SYS_poll
    {SYS_poll, GOES_ON_AFTER_STOP, NONE, 2, NONE},
    {SYS_select, GOES_ON_AFTER_STOP, NONE, NONE, NONE},
    {SYS_pause, GOES_ON_AFTER_STOP, NONE, NONE, NONE},
    {SYS_epoll_wait, FAILS_AFTER_STOP, NONE, 3, NONE},
#endif
};

/* The place of a timeout that counts from the call's start by the wall clock, or NONE. */
static int place_of_duration(const sleeping_call *row, const long *given)
{
    if (row->number == SYS_futex && (given[1] & FUTEX_CMD_MASK) != FUTEX_WAIT)
        return NONE;
    if (row->number == SYS_clock_nanosleep && (given[1] & TIMER_ABSTIME || (int)given[0] < 0 ||
                                               (int)given[0] == CLOCK_PROCESS_CPUTIME_ID))
        return NONE;
    return row->duration != NONE && given[row->duration] ? row->duration : NONE;
}

static long sleep_once(blocking_call *call, const sleeping_call *row, int duration,
                       const long *given)
{
    long arguments[ARGUMENT_COUNT];
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        arguments[i] = given[i];
    if (duration != NONE)
        arguments[duration] = (long)blocking_call_time_left(call, (void *)given[duration]);
    if (row->milliseconds != NONE)
        arguments[row->milliseconds] =
            blocking_call_milliseconds_left(call, (int)given[row->milliseconds]);
    return pass_on(row->number, arguments);
}

static const sigset_t *mask_of(const sleeping_call *row, const long *given)
{
    long mask = row->mask == NONE ? 0 : given[row->mask];
    if (row->number == SYS_pselect6 && mask) /* It has run out of arguments. */
        mask = !process.retired && system_can_read((uint64_t)mask) ? *(const long *)mask : 0;
    return (const sigset_t *)mask;
}

static long sleep_whole(const sleeping_call *row, long *given)
{
    int duration = place_of_duration(row, given);
    struct timespec whole;
    bool has_rest = row->number == SYS_nanosleep || row->number == SYS_clock_nanosleep;
    if (duration != NONE && has_rest && given[duration] == given[duration + 1]) {
        whole = *(const struct timespec *)given[duration];
        given[duration] = (long)&whole;
    }
    return REPEAT_BLOCKING_CALL(duration != NONE || row->milliseconds != NONE, row->kind,
                                mask_of(row, given), sleep_once(&call, row, duration, given));
}

static bool is_usable(long pointer)
{
    return !pointer || system_can_read((uint64_t)pointer);
}

/* An action for one of our signals is set as sigaction() would. Others are left as they are given.
 */
static long change_action(const long *given)
{
    int number = (int)given[0];
    const kernel_action *action = (const kernel_action *)given[1];
    kernel_action *before = (kernel_action *)given[2];
    if (number == RESERVED_SIGNAL && handler_change_reserved(action, before))
        return 0;
    if (!(SIGNAL_BIT(number) & ownership_borrowed())) {
        if (action && system_is_handler(action->handler))
            actions_expect_raw(number);
        return pass_on(SYS_rt_sigaction, given);
    }
    struct sigaction wanted = {0}, old;
    if (action)
        wanted = (struct sigaction){.sa_handler = action->handler,
                                    .sa_flags = (int)action->flags,
                                    .sa_mask = {{action->mask}}};
    if (actions_change(number, action ? &wanted : NULL, &old))
        return -1;
    if (before)
        *before = (kernel_action){old.sa_handler, (unsigned)old.sa_flags, old.sa_restorer,
                                  *system_mask_in(&old.sa_mask)};
    return 0;
}

static int change_mask_raw(int how, const signal_mask *change, signal_mask *before)
{
    return (int)NEXT(syscall)(SYS_rt_sigprocmask, how, change, before, sizeof *before);
}

/* Libraries pass bad pointers to these two on purpose, to learn whether memory can be read. */
static bool is_well_formed(const long *given)
{
    return ownership_borrowed() && !process.retired && given[3] == sizeof(signal_mask) &&
           is_usable(given[1]) && is_usable(given[2]);
}

EXPORTED long syscall(long number, ...)
{
    long given[ARGUMENT_COUNT];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        given[i] = va_arg(rest, long);
    va_end(rest);

    for (size_t i = 0; i < COUNT_OF(sleeping_calls); i++)
        if (sleeping_calls[i].number == number)
            return sleep_whole(&sleeping_calls[i], given);
    switch (number) {
    case SYS_seccomp:
        return wrap_seccomp(given[0], given[1], given[2]);
    case SYS_prctl:
        if ((int)given[0] == PR_SET_SECCOMP || (int)given[0] == PR_SET_TSC)
            return prctl((int)given[0], given[1], given[2], given[3], given[4]);
        break;
    case SYS_rt_sigaction:
        if ((int)given[0] > 0 && (int)given[0] < NSIG && is_well_formed(given))
            return change_action(given);
        break;
    case SYS_rt_sigprocmask:
        if ((unsigned)given[0] <= SIG_SETMASK && is_well_formed(given))
            return masks_change(change_mask_raw, (int)given[0], (void *)given[1], (void *)given[2]);
        break;
    case SYS_signalfd4:
        if (given[2] == sizeof(signal_mask))
            return signalfd((int)given[0], (void *)given[1], (int)given[3]);
        break;
    case RING_ENTER_CALL:
        if ((int)given[2] && given[3] & RING_WAITS)
            sampler_give_up_timer();
        break;
    case SYS_sigaltstack:
        return sigaltstack((void *)given[0], (void *)given[1]);
    case SYS_execve:
        return execve((void *)given[0], (void *)given[1], (void *)given[2]);
    case SYS_exit_group:
        lifetime_exit((int)given[0]);
        break;
    default:
        break;
    }
    return pass_on(number, given);
}
