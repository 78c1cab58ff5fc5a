#include "agent/sample/ticks.h"

#include "agent/process.h"
#include "agent/signals/handler.h"
#include "agent/signals/ownership.h"
#include "base/macros.h"
#include "base/units.h"

/* A signal that is later than this was blocked. Two ticks at the lowest rate that kernels have. */
#define LONGEST_DELAY_NS (20 * NS_PER_MS)

static const char timer_mark; /* Its address tells our timers' signals from the program's. */

/* The `timer` field has the signal above the kernel's id, so that both change at once. */
static int id_of(int64_t timer)
{
    return (int)timer;
}

static int signal_of(int64_t timer)
{
    return (int)(timer >> 32);
}

static struct timespec as_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static bool set_timer(int64_t timer, uint64_t first_ns, uint64_t each_ns)
{
    struct itimerspec times = {as_timespec(each_ns), as_timespec(first_ns)};
    return sys(timer_settime, id_of(timer), 0, &times, NULL) == 0;
}

/* Gives 0 on failure. */
static int64_t create_timer(const tick_timer *ticks)
{
    struct sigevent notice = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = ownership_free() & URGENT_BIT ? SIGURG : RESERVED_SIGNAL,
        .sigev_value.sival_ptr = (void *)&timer_mark,
        ._sigev_un._tid = ticks->tid,
    };
    if (notice.sigev_signo == RESERVED_SIGNAL)
        handler_take_reserved();
    int id = 0;
    if (sys(timer_create, system_thread_clock(ticks->tid, THREAD_CLOCK_TICKS), &notice, &id))
        return 0;
    int64_t timer = (int64_t)notice.sigev_signo << 32 | id;
    if (set_timer(timer, ticks->each_ns, ticks->each_ns))
        return timer;
    sys(timer_delete, id);
    return 0;
}

void ticks_leave_taken_signal(tick_timer *ticks)
{
    int64_t old = ticks->timer;
    if (signal_of(old) != SIGURG || ownership_free() & URGENT_BIT)
        return;
    int64_t moved = create_timer(ticks);
    int64_t unused = atomic_compare_exchange_strong(&ticks->timer, &old, moved) ? old : moved;
    if (unused)
        sys(timer_delete, id_of(unused));
}

/* Gives the change since the last call. */
static tick_sample read_clocks(tick_timer *ticks)
{
    uint64_t user = system_clock(system_thread_clock(0, THREAD_CLOCK_USER_TICKS));
    uint64_t all = system_clock(system_thread_clock(0, THREAD_CLOCK_TICKS));
    if (user < ticks->user_ns || all < user + ticks->system_ns)
        return (tick_sample){0};
    tick_sample change = {.user_ns = user - ticks->user_ns,
                          .kernel_ns = all - user - ticks->system_ns};
    change.elapsed_ns = change.user_ns + change.kernel_ns;
    change.is_in_user_mode = change.user_ns && !change.kernel_ns;
    ticks->user_ns = user;
    ticks->system_ns = all - user;
    return change;
}

/* Lets as many whole ticks go by as fit in `ns`. */
static void rest(tick_timer *ticks, uint64_t ns)
{
    uint64_t rest_ns = ns - ns % process.tick_ns;
    if (rest_ns && set_timer(ticks->timer, rest_ns - process.tick_ns / 2, ticks->each_ns))
        ticks->rest_ns = rest_ns;
}

bool ticks_start(tick_timer *ticks, sample_rate rate)
{
    /* Well under a tick, so that it fires at each, even one that steal time has shortened. */
    ticks->each_ns = event_is_time(&process.event) ? process.tick_ns / 8 : rate.interval_ns;
    ticks->tid = (pid_t)sys(gettid);
    ticks->user_ns = ticks->system_ns = ticks->rest_ns = 0;
    ticks->timer = create_timer(ticks);
    ticks_leave_taken_signal(ticks); /* Another thread may have taken it meanwhile. */
    return ticks->timer;
}

void ticks_skip_so_far(tick_timer *ticks, sample_rate rate)
{
    if (!ticks->timer)
        return;
    read_clocks(ticks);
    if (event_is_time(&process.event)) /* Anywhere in a period, for a short thread's fair chance. */
        rest(ticks, schedule_random(rate.period_ns));
}

void ticks_postpone(tick_timer *ticks)
{
    enum { TICKS = 3 }; /* The first may come at once. */
    read_clocks(ticks);
    rest(ticks, TICKS * process.tick_ns);
}

void ticks_stop(tick_timer *ticks)
{
    int64_t timer = atomic_exchange(&ticks->timer, 0);
    if (timer)
        sys(timer_delete, id_of(timer));
}

void ticks_forget(tick_timer *ticks)
{
    ticks->timer = 0;
}

bool ticks_raised(const siginfo_t *signal)
{
    return signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &timer_mark;
}

bool ticks_have_timer(const tick_timer *ticks, int id)
{
    int64_t timer = ticks->timer;
    return timer && id_of(timer) == id;
}

/* Each tick in user mode is signalled at once. After many, the signal has been blocked, and the
 * code that unblocks it must not get their time. */
static bool is_late(const tick_timer *ticks, tick_sample change)
{
    return change.user_ns > ticks->rest_ns + LONGEST_DELAY_NS;
}

bool ticks_are_overdue(tick_timer *ticks)
{
    return ticks->timer && event_is_time(&process.event) && is_late(ticks, read_clocks(ticks));
}

static tick_sample end_interval(tick_timer *ticks, uint64_t interval_ns)
{
    if (atomic_exchange(&ticks->each_ns, interval_ns) != interval_ns)
        set_timer(ticks->timer, interval_ns, interval_ns);
    return (tick_sample){.elapsed_ns = MAX(interval_ns, process.tick_ns),
                         .is_in_user_mode = read_clocks(ticks).is_in_user_mode};
}

tick_sample ticks_weigh(tick_timer *ticks, sample_rate rate)
{
    if (!event_is_time(&process.event))
        return end_interval(ticks, rate.interval_ns);
    tick_sample sample = read_clocks(ticks);
    sample.is_late = is_late(ticks, sample);
    uint64_t rest_ns = ticks->rest_ns;
    ticks->rest_ns = 0;
    if (sample.is_late || !sample.elapsed_ns ||
        (rest_ns && sample.elapsed_ns < rest_ns + process.tick_ns / 2)) {
        sample.user_ns = sample.kernel_ns = 0;
        return sample;
    }
    if (rest_ns) { /* A long system call has outlasted the rest. */
        uint64_t beyond_ns = sample.elapsed_ns - rest_ns;
        sample.user_ns = sample.kernel_ns ? 0 : beyond_ns;
        sample.kernel_ns = sample.kernel_ns ? beyond_ns : 0;
    }
    if (rate.period_ns > process.tick_ns) {
        /* The sample stands for a rest too. Those vary, so that no work can keep in step. */
        uint64_t mean_ns = rate.period_ns - process.tick_ns;
        *(sample.kernel_ns ? &sample.kernel_ns : &sample.user_ns) += mean_ns;
        rest(ticks, mean_ns / 2 + schedule_random(mean_ns) + schedule_random(process.tick_ns));
    }
    return sample;
}
