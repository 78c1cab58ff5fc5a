/* Waits for an alarm thousands of times, in the call that its argument names. The call must fail
 * with EINTR once the handler has run, and never before. */
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/uio.h>

#include "hazard.h"

enum { ROUNDS = 2000, ALARM_US = 150, LONG_LIST = 1000 };

static volatile long sleeps_before_call;
static volatile sig_atomic_t alarms, alarms_in_sleep;
static int silent_pipe[2];
static sigset_t no_signals;

/* These keep a call in the kernel before it sleeps, where a tick can find it. */
static struct iovec pieces[LONG_LIST];
static struct pollfd polled[LONG_LIST];

static long count_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* The alarm repeats, since one may come before the call has begun. The last is the one that finds
 * it asleep, and one more after a long time shows a call that went back to sleep. */
static void on_alarm(int number)
{
    (void)number;
    alarms++;
    alarms_in_sleep += count_sleeps() > sleeps_before_call;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {alarms_in_sleep, ALARM_US}}, NULL);
}

static void wait_in_read(void)
{
    mask_signal(SIG_UNBLOCK, SIGALRM);
    CHECK(readv(silent_pipe[0], pieces, LONG_LIST) == -1 && errno == EINTR);
    mask_signal(SIG_BLOCK, SIGALRM);
}

static void wait_in_sigsuspend(void)
{
    CHECK(sigsuspend(&no_signals) == -1 && errno == EINTR);
}

static void wait_in_ppoll(void)
{
    CHECK(ppoll(polled, LONG_LIST, NULL, &no_signals) == -1 && errno == EINTR);
}

static const variant variants[] = {
    {"read", wait_in_read}, {"sigsuspend", wait_in_sigsuspend}, {"ppoll", wait_in_ppoll}};

int main(int argc, char **argv)
{
    CHECK(argc == 2 && pipe(silent_pipe) == 0);
    static char byte;
    for (int i = 0; i < LONG_LIST; i++) {
        pieces[i] = (struct iovec){&byte, 1};
        polled[i] = (struct pollfd){silent_pipe[0], POLLIN, 0};
    }
    handle_signal(SIGALRM, on_alarm, 0);
    mask_signal(SIG_BLOCK, SIGALRM);
    work(1);
    int returned_early = 0, slept_on = 0;
    for (int round = 0; round < ROUNDS; round++) {
        alarms = alarms_in_sleep = 0;
        sleeps_before_call = count_sleeps();
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, ALARM_US}}, NULL);
        ROW_NAMED(variants, argv[1])->run();
        returned_early += alarms == 0;
        slept_on += alarms_in_sleep > 1;

        sigset_t alarm = only_signal(SIGALRM);
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
        sigtimedwait(&alarm, NULL, &(struct timespec){0});
    }
    printf("%d calls returned before the handler ran, and %d slept on after it\n", returned_early,
           slept_on);
}
