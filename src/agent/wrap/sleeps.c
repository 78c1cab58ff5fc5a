/* The C library's blocking calls that no signal handler can restart. See signals/interruption.h. */
#include <errno.h>

#include "agent/guest/libc.h"
#include "agent/sample/source.h"
#include "agent/signals/blocking_call.h"
#include "agent/turns.h"
#include "base/units.h"

#define TIME_LEFT(timeout) blocking_call_time_left(&call, timeout)
#define MILLISECONDS_LEFT(timeout) blocking_call_milliseconds_left(&call, timeout)

/* For those with no timeout, an absolute one, or one that the kernel counts down. */
#define REPEAT(attempt) REPEAT_BLOCKING_CALL(false, GOES_ON_AFTER_STOP, NULL, attempt)

EXPORTED int pause(void)
{
    return REPEAT(NEXT(pause)());
}

EXPORTED int sigsuspend(const sigset_t *mask)
{
    return REPEAT_BLOCKING_CALL(false, GOES_ON_AFTER_STOP, mask, NEXT(sigsuspend)(mask));
}

/* What sigpause() means today. */
EXPORTED int __xpg_sigpause(int number);
int __xpg_sigpause(int number)
{
    sigset_t mask = {0};
    return sigprocmask(SIG_BLOCK, NULL, &mask) ?: sigdelset(&mask, number) ?: sigsuspend(&mask);
}

EXPORTED int select(int count, fd_set *in, fd_set *out, fd_set *errors, struct timeval *timeout)
{
    return END_TURN_WITH(REPEAT(NEXT(select)(count, in, out, errors, timeout)));
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *end)
{
    return REPEAT(NEXT(sem_timedwait)(semaphore, end));
}

#if __GLIBC_PREREQ(2, 30)
EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *end)
{
    return REPEAT(NEXT(sem_clockwait)(semaphore, clock, end));
}
#endif

EXPORTED ssize_t msgrcv(int queue, void *message, size_t size, long type, int flags)
{
    return REPEAT(NEXT(msgrcv)(queue, message, size, type, flags));
}

EXPORTED int msgsnd(int queue, const void *message, size_t size, int flags)
{
    return REPEAT(NEXT(msgsnd)(queue, message, size, flags));
}

EXPORTED int poll(struct pollfd *files, nfds_t count, int timeout)
{
    return END_TURN_WITH(
        REPEAT_BLOCKING_CALL(timeout > 0, GOES_ON_AFTER_STOP, NULL,
                             NEXT(poll)(files, count, MILLISECONDS_LEFT(timeout))));
}

EXPORTED int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                   const sigset_t *mask)
{
    return END_TURN_WITH(REPEAT_BLOCKING_CALL(timeout, GOES_ON_AFTER_STOP, mask,
                                              NEXT(ppoll)(files, count, TIME_LEFT(timeout), mask)));
}

/* What _FORTIFY_SOURCE turns the last two into. */
EXPORTED int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t size);
EXPORTED int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                         const sigset_t *mask, size_t size);
_Noreturn void __chk_fail(void);

int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t size)
{
    if (size / sizeof *files < count)
        __chk_fail();
    return poll(files, count, timeout);
}

int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t size)
{
    if (size / sizeof *files < count)
        __chk_fail();
    return ppoll(files, count, timeout, mask);
}

EXPORTED int pselect(int count, fd_set *in, fd_set *out, fd_set *errors,
                     const struct timespec *timeout, const sigset_t *mask)
{
    return END_TURN_WITH(
        REPEAT_BLOCKING_CALL(timeout, GOES_ON_AFTER_STOP, mask,
                             NEXT(pselect)(count, in, out, errors, TIME_LEFT(timeout), mask)));
}

EXPORTED int epoll_wait(int poller, struct epoll_event *events, int count, int timeout)
{
    return END_TURN_WITH(
        REPEAT_BLOCKING_CALL(timeout > 0, FAILS_AFTER_STOP, NULL,
                             NEXT(epoll_wait)(poller, events, count, MILLISECONDS_LEFT(timeout))));
}

EXPORTED int epoll_pwait(int poller, struct epoll_event *events, int count, int timeout,
                         const sigset_t *mask)
{
    return END_TURN_WITH(REPEAT_BLOCKING_CALL(
        timeout > 0, FAILS_AFTER_STOP, mask,
        NEXT(epoll_pwait)(poller, events, count, MILLISECONDS_LEFT(timeout), mask)));
}

#if __GLIBC_PREREQ(2, 35)
EXPORTED int epoll_pwait2(int poller, struct epoll_event *events, int count,
                          const struct timespec *timeout, const sigset_t *mask)
{
    return END_TURN_WITH(
        REPEAT_BLOCKING_CALL(timeout, FAILS_AFTER_STOP, mask,
                             NEXT(epoll_pwait2)(poller, events, count, TIME_LEFT(timeout), mask)));
}
#endif

/* A sample's signal can be left pending as the program takes that signal over. One that waits for
 * every signal must not be handed it, so that sample is dropped. */
static int take_programs_signal(const sigset_t *set, siginfo_t *signal,
                                const struct timespec *timeout)
{
    siginfo_t own;
    signal = signal ?: &own;
    int number;
    while ((number = NEXT(sigtimedwait)(set, signal, timeout)) > 0 && source_raised(signal))
        continue;
    return number;
}

EXPORTED int sigtimedwait(const sigset_t *set, siginfo_t *signal, const struct timespec *timeout)
{
    return REPEAT_BLOCKING_CALL(timeout, FAILS_AFTER_STOP, NULL,
                                take_programs_signal(set, signal, TIME_LEFT(timeout)));
}

/* As the C library's, it goes on after a handler has run. */
EXPORTED int sigwait(const sigset_t *set, int *number)
{
    int taken;
    while ((taken = take_programs_signal(set, NULL, NULL)) < 0 && errno == EINTR)
        continue;
    if (taken < 0)
        return errno;
    *number = taken;
    return 0;
}

EXPORTED int sigwaitinfo(const sigset_t *set, siginfo_t *signal)
{
    return sigtimedwait(set, signal, NULL);
}

EXPORTED int nanosleep(const struct timespec *duration, struct timespec *rest)
{
    struct timespec whole;
    if (duration && duration == rest) {
        whole = *duration;
        duration = &whole;
    }
    return REPEAT_BLOCKING_CALL(true, GOES_ON_AFTER_STOP, NULL,
                                NEXT(nanosleep)(TIME_LEFT(duration), rest));
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *rest)
{
    bool is_relative = !(flags & TIMER_ABSTIME);
    bool is_cpu_time = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID;
    struct timespec whole, own_rest;
    if (time && time == rest) {
        whole = *time;
        time = &whole;
    }
    rest = rest ?: &own_rest;
    blocking_call call = blocking_call_begin(is_relative && !is_cpu_time, NULL);
    int error;
    while ((error = NEXT(clock_nanosleep)(clock, flags, TIME_LEFT(time), rest)) == EINTR &&
           blocking_call_goes_on(&call, GOES_ON_AFTER_STOP))
        if (is_relative && is_cpu_time)
            time = rest;
    return error;
}

EXPORTED int thrd_sleep(const struct timespec *duration, struct timespec *rest)
{
    int error = clock_nanosleep(CLOCK_REALTIME, 0, duration, rest);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

EXPORTED int usleep(useconds_t microseconds)
{
    uint64_t ns = microseconds * NS_PER_US;
    return nanosleep(&(struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)},
                     NULL);
}

EXPORTED unsigned sleep(unsigned seconds)
{
    struct timespec rest = {.tv_sec = seconds};
    return nanosleep(&rest, &rest) ? (unsigned)rest.tv_sec : 0;
}
