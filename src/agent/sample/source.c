#include "agent/sample/source.h"

#include "agent/guest/console.h"
#include "agent/process.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/units.h"
#include "format/header.h"

enum { SAMPLES_PER_PERIOD = 16, MAX_PERIOD_GROWTH = 8, QUIET_PERIODS = 8 };
enum { FIRST_HARDWARE_PERIOD = 100000, SHORTEST_HARDWARE_PERIOD = 100 };
#define SHORTEST_PERIOD_NS (20 * NS_PER_US)
#define LONGEST_DELAY_NS (20 * NS_PER_MS)

static const char timer_mark; /* Its address tells our timers' signals from the program's. */

static uint64_t random_below(sample_source *source, uint64_t limit)
{
    source->random += 0x9e3779b97f4a7c15;
    return (uint64_t)((unsigned __int128)hash_mix(source->random) * limit >> 64);
}

static uint64_t thread_cpu_ns(void)
{
    return system_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t source_mean_period_ns(void)
{
    return process.settings.period ? process.settings.period
                                   : NS_PER_SECOND / process.settings.frequency;
}

/* From 6% to 45% off the mean, either way, so that work in step with the mean drifts through
 * every phase within one batch of samples. */
static uint64_t vary(sample_source *source, uint64_t mean)
{
    uint64_t change = mean / 16 + random_below(source, mean * 39 / 100 + 1);
    return random_below(source, 2) ? mean + change : mean - change;
}

/* The floor spares a long system call interrupts at a high rate until its first sample. */
static uint64_t period_until(uint64_t due_ns)
{
    return MAX(due_ns, MAX(source_mean_period_ns() / 16, SHORTEST_PERIOD_NS));
}

static uint64_t first_period(uint64_t due_ns)
{
    if (event_is_time(&process.event))
        return period_until(due_ns);
    if (process.settings.period)
        return process.settings.period;
    return process.event.kind == EVENT_HARDWARE ? FIRST_HARDWARE_PERIOD : 1;
}

static void set_period(sample_source *source, uint64_t period)
{
    if (trigger_set_period(&source->event, period))
        source->period = period;
}

static void begin_batches(sample_source *source, uint64_t count)
{
    source->until_change = source->batch = 1;
    source->changed_cpu_ns = thread_cpu_ns();
    source->changed_count = source->sampled_count = count;
    source->quiet_ns = 0;
}

/* Enabling can take tens of microseconds in a virtual machine. A sample that fell due in them is
 * our own start-up's, and must not land on the first code that the thread runs. */
static int enable_event(sample_source *source, uint64_t due_ns)
{
    uint64_t before = thread_cpu_ns(), mean = source_mean_period_ns();
    int error = trigger_enable(&source->event);
    begin_batches(source, 0);
    uint64_t taken = source->changed_cpu_ns - before;
    if (event_is_time(&process.event) && due_ns < taken)
        set_period(source, period_until(mean - (taken - due_ns) % mean));
    return error;
}

static int open_event(sample_source *source)
{
    /* Anywhere in one period, so that a thread shorter than that has its fair chance. */
    uint64_t due_ns = random_below(source, source_mean_period_ns());
    source->period = first_period(due_ns);
    source->is_first = true;
    source->counted = 0;
    int error = trigger_open(&source->event, source->period, SAMPLING_SIGNAL)
                    ?: enable_event(source, due_ns);
    if (error)
        trigger_close(&source->event);
    return error;
}

static void start_event(sample_source *source)
{
    int error = process.event.kind == EVENT_TIMER ? 0 : -open_event(source);
    source->has_event = source->event.count;
    if (error)
        checked_set(&process.header->event_error, error);

    if (source->has_event) {
        process_note(NOTE_USED_EVENT);
        if (process.event.kind == EVENT_HARDWARE && source->event.count < process.kinds.count &&
            process_note(NOTE_SOME_CORES))
            console_say("only some kinds of core have ", process.header->event,
                        ": keep the program on those, with taskset");
    } else if (!event_is_time(&process.event) || !source->has_timer) {
        if (process_note(NOTE_NO_SOURCE))
            console_say("cannot sample ", process.header->event, ": ",
                        error ? event_explain_error(error) : "no timer can be made",
                        "; see 'sect doctor'");
    } else if (process_note(NOTE_USED_TIMER) && error) {
        console_say("the POSIX timer samples in place of the task clock (",
                    event_explain_error(error), "); see 'sect doctor'");
    }
}

/* Moves the source's copy of the tick clocks on, and adds the change to what is owed. */
static void read_tick_clocks(sample_source *source)
{
    uint64_t user = system_clock(system_thread_clock(0, THREAD_CLOCK_USER_TICKS));
    uint64_t all = system_clock(system_thread_clock(0, THREAD_CLOCK_TICKS));
    if (user < source->user_ticks_ns || all < user + source->system_ticks_ns)
        return;
    /* Each tick in user mode is signalled at once. After many, the signal has been blocked, and the
     * code that unblocks it must not get their time. */
    if (user - source->user_ticks_ns <= MAX(2 * process.header->tick_ns, LONGEST_DELAY_NS)) {
        source->owed_user_ns += user - source->user_ticks_ns;
        source->owed_system_ns += all - user - source->system_ticks_ns;
    }
    source->user_ticks_ns = user;
    source->system_ticks_ns = all - user;
}

/* The ticks so far are start-up, which is counted apart. */
static void forget_ticks(sample_source *source)
{
    read_tick_clocks(source);
    source->owed_user_ns = source->owed_system_ns = 0;
    if (process.header->tick_ns < source_mean_period_ns()) {
        source->owed_user_ns = random_below(source, source_mean_period_ns());
        source->owed_system_ns = random_below(source, source_mean_period_ns());
    }
}

static bool start_timer(sample_source *source)
{
    struct sigevent notice = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = SAMPLING_SIGNAL,
        .sigev_value.sival_ptr = (void *)&timer_mark,
        ._sigev_un._tid = (pid_t)sys(gettid),
    };
    if (sys(timer_create, system_thread_clock(0, THREAD_CLOCK_TICKS), &notice, &source->timer))
        return false;

    /* Beside another event than time, the timer only ends the intervals. */
    uint64_t period =
        event_is_time(&process.event) ? process.header->tick_ns / 8 : process.settings.interval_ns;
    struct timespec each = {(time_t)(period / NS_PER_SECOND), (long)(period % NS_PER_SECOND)};
    if (sys(timer_settime, source->timer, 0, &((struct itimerspec){each, each}), NULL) == 0)
        return true;
    sys(timer_delete, source->timer);
    return false;
}

void source_start(sample_source *source)
{
    *source = (sample_source){.random = system_now() ^ (uint64_t)source};
    source->has_timer = start_timer(source);
    start_event(source);
    forget_ticks(source);
    if (!source->has_timer && source->has_event && event_is_time(&process.event) &&
        process_note(NOTE_NO_KERNEL_TIME))
        console_say("no timer can be made, so kernel time gets no stacks: raise 'ulimit -i'");
}

void source_stop(sample_source *source)
{
    if (source->has_timer)
        sys(timer_delete, source->timer);
    source_forget(source);
}

void source_forget(sample_source *source)
{
    trigger_close(&source->event);
    source->has_timer = source->has_event = false;
}

bool source_raised(const siginfo_t *signal)
{
    return (signal->si_code == POLL_IN && trigger_ever_had(signal->si_fd)) ||
           (signal->si_code == SI_TIMER && signal->si_value.sival_ptr == &timer_mark);
}

/* An overflow in kernel mode is dropped and the short first period repeats, which would favour
 * the first user code after a system call. So keep the first signal only if a regular sample
 * was due then, and else aim at the next that is. */
static uint64_t weigh_first_overflow(sample_source *source)
{
    uint64_t now = thread_cpu_ns(), mean = source_mean_period_ns();
    uint64_t overflows = (now - source->changed_cpu_ns + source->period / 4) / source->period;
    uint64_t late = (MAX(overflows, 1) - 1) * source->period % mean;
    source->is_first = late >= source->period;
    source->changed_cpu_ns = now;
    source->until_change = SAMPLES_PER_PERIOD;
    set_period(source, source->is_first ? period_until(mean - late) : vary(source, mean));
    return source->is_first ? 0 : mean;
}

static uint64_t weigh_time_overflow(sample_source *source)
{
    if (source->is_first)
        return weigh_first_overflow(source);
    uint64_t cost = source->period;
    if (--source->until_change == 0) {
        source->until_change = SAMPLES_PER_PERIOD;
        set_period(source, vary(source, source_mean_period_ns()));
    }
    return cost;
}

/* The period to use after `count` events in `elapsed_ns`. */
static uint64_t period_at(sample_source *source, uint64_t count, uint64_t elapsed_ns)
{
    bool is_hardware = process.event.kind == EVENT_HARDWARE;
    uint64_t fixed = process.settings.period;
    uint64_t gap_ns =
        MAX(fixed ? 0 : source_mean_period_ns(), is_hardware ? process.hardware_gap_ns : 0);
    uint64_t wanted = (uint64_t)MIN((double)count / (double)(elapsed_ns + 1) * (double)gap_ns,
                                    (double)source->period * MAX_PERIOD_GROWTH);
    if (fixed)
        return MAX(wanted, fixed);
    uint64_t varied = vary(source, wanted);
    return MAX(varied, is_hardware ? SHORTEST_HARDWARE_PERIOD : 1);
}

/* Aims the period at the wanted frequency, from the rate over the last batch of samples. */
static void adapt_period(sample_source *source)
{
    uint64_t now = thread_cpu_ns();
    uint64_t period = period_at(source, source->sampled_count - source->changed_count,
                                now - source->changed_cpu_ns);
    if (period != source->period)
        set_period(source, period);
    source->changed_cpu_ns = now;
    source->changed_count = source->sampled_count;
    source->until_change = source->batch = MIN(source->batch + 1, SAMPLES_PER_PERIOD);
}

/* Signals merge, and the kernel throttles, so a sample costs what was really counted. */
static uint64_t weigh_counted_overflow(sample_source *source)
{
    uint64_t count = 0, before = source->sampled_count;
    if (!trigger_read(&source->event, &count))
        return 0;
    source->sampled_count = count;
    source->quiet_ns = 0;
    if ((!process.settings.period || process.event.kind == EVENT_HARDWARE) &&
        --source->until_change == 0)
        adapt_period(source);
    return count - before;
}

/* A rate that falls brings no overflow to adapt at. What was counted at the old rate goes to no
 * sample, since the next will be somewhere else; reports know of it from the intervals. */
static void shorten_idle_period(sample_source *source)
{
    uint64_t count;
    source->quiet_ns += MAX(process.settings.interval_ns, process.header->tick_ns);
    if (process.settings.period || source->quiet_ns < QUIET_PERIODS * source_mean_period_ns() ||
        !trigger_read(&source->event, &count))
        return;
    uint64_t period = period_at(source, count - source->sampled_count, source->quiet_ns);
    if (period > source->period / 2)
        return;
    set_period(source, period);
    begin_batches(source, count);
}

/* Pays what is owed once it reaches a period, which thins the ticks out to a lower frequency. */
static uint64_t pay(uint64_t *owed_ns, uint64_t before_ns)
{
    uint64_t period = source_mean_period_ns();
    if (*owed_ns == before_ns)
        return 0;
    uint64_t paid = process.header->tick_ns < period ? *owed_ns - *owed_ns % period : *owed_ns;
    *owed_ns -= paid;
    return paid;
}

static sample_costs weigh_tick(sample_source *source)
{
    uint64_t user = source->owed_user_ns, system = source->owed_system_ns;
    read_tick_clocks(source);
    sample_costs costs = {.user = pay(&source->owed_user_ns, user),
                          .kernel = pay(&source->owed_system_ns, system)};
    if (source->has_event)
        costs.user = 0;
    return costs;
}

sample_costs source_weigh(sample_source *source, const siginfo_t *signal)
{
    bool is_time = event_is_time(&process.event);
    if (signal->si_code == SI_TIMER && process.event.kind == EVENT_HARDWARE && source->has_event)
        shorten_idle_period(source);
    if (signal->si_code == SI_TIMER)
        return is_time && source->has_timer ? weigh_tick(source) : (sample_costs){0};
    if (!trigger_has(&source->event, signal->si_fd))
        return (sample_costs){0};
    return (sample_costs){.event = is_time ? weigh_time_overflow(source)
                                           : weigh_counted_overflow(source)};
}

void source_repair(sample_source *source)
{
    if (source->has_event && !trigger_is_intact(&source->event))
        start_event(source);
}

bool source_take_count(sample_source *source, uint64_t *count)
{
    uint64_t total = 0;
    if (event_is_time(&process.event) || !trigger_read(&source->event, &total))
        return false;
    *count = total - source->counted;
    source->counted = total;
    return true;
}
