#include "agent/sample/overflows.h"

#include "agent/process.h"
#include "agent/sample/schedule.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    SAMPLES_PER_PERIOD = 16, /* Setting a period costs about as much as a sample. */
    MAX_PERIOD_GROWTH = 8,   /* One burst of events must not silence the sampling after it. */
    QUIET_PERIODS = 8,       /* Chance alone leaves a gap this long once in 3,000 samples. */
    FIRST_HARDWARE_PERIOD = 100000, /* Safe for the most frequent event, cycles. */
    SHORTEST_HARDWARE_PERIOD = 100, /* Intel's processors refuse or miscount shorter ones. */
};

/* Twice the kernel's own limit for a clock event. */
#define SHORTEST_PERIOD_NS (20 * NS_PER_US)

static uint64_t thread_cpu_ns(void)
{
    return system_clock(CLOCK_THREAD_CPUTIME_ID);
}

/* From 6% to 45% off the mean, either way, so that work in step with the mean drifts through
 * every phase within one batch of samples. Longer and shorter take turns, which keeps the rate. */
static uint64_t vary(sampled_event *sampled, uint64_t mean)
{
    uint64_t change = mean / 16 + schedule_random(mean * 39 / 100 + 1);
    sampled->is_longer = !sampled->is_longer;
    return sampled->is_longer ? mean + change : mean - change;
}

/* The floor spares a long system call interrupts at a high rate until its first sample. */
static uint64_t period_until(const sampled_event *sampled, uint64_t due_ns)
{
    return MAX(due_ns, MAX(sampled->mean_ns / 16, SHORTEST_PERIOD_NS));
}

static uint64_t first_period(const sampled_event *sampled, uint64_t due_ns)
{
    if (event_is_time(&process.event))
        return period_until(sampled, due_ns);
    if (process.settings.period)
        return process.settings.period;
    return process.event.kind == EVENT_HARDWARE ? FIRST_HARDWARE_PERIOD : 1;
}

static void set_period(sampled_event *sampled, uint64_t period)
{
    if (trigger_set_period(&sampled->trigger, period))
        sampled->period = period;
}

static void begin_batches(sampled_event *sampled, uint64_t count)
{
    sampled->until_change = sampled->batch = 1;
    sampled->changed_cpu_ns = thread_cpu_ns();
    sampled->changed_count = sampled->sampled_count = count;
    sampled->quiet_ns = 0;
}

/* Enabling can take tens of microseconds in a virtual machine. A sample that fell due in them is
 * our own, and must not land on the first code that the thread runs. */
static int enable(sampled_event *sampled, uint64_t due_ns)
{
    uint64_t before = thread_cpu_ns(), mean = sampled->mean_ns;
    int error = trigger_enable(&sampled->trigger);
    begin_batches(sampled, 0);
    uint64_t taken = sampled->changed_cpu_ns - before;
    if (event_is_time(&process.event) && due_ns < taken)
        set_period(sampled, period_until(sampled, mean - (taken - due_ns) % mean));
    return error;
}

int overflows_start(sampled_event *sampled, int signal)
{
    /* Anywhere in one period, so that a thread shorter than that has its fair chance. */
    uint64_t due_ns = schedule_random(sampled->mean_ns);
    sampled->period = first_period(sampled, due_ns);
    sampled->is_first = true;
    sampled->is_longer = schedule_random(2);
    int error = 0;
    if (!event_is_time(&process.event) || sampled->trigger.signal != signal ||
        !trigger_set_period(&sampled->trigger, sampled->period)) {
        overflows_close(sampled);
        error = trigger_open(&sampled->trigger, sampled->period, signal);
    }
    error = error ?: enable(sampled, due_ns);
    if (error)
        trigger_close(&sampled->trigger);
    sampled->is_on = !error;
    return error;
}

void overflows_pause(sampled_event *sampled)
{
    if (sampled->is_on)
        trigger_disable(&sampled->trigger);
    sampled->is_on = false;
}

void overflows_close(sampled_event *sampled)
{
    uint64_t count = 0;
    overflows_pause(sampled); /* A child that has yet to exec may hold the event open. */
    if (overflows_take_count(sampled, &count))
        sampled->untaken = count;
    sampled->counted = 0;
    trigger_close(&sampled->trigger);
}

/* An overflow in kernel mode is dropped and the short first period repeats, which would favour
 * the first user code after a system call. So keep the first signal only if a regular sample
 * was due then, and else aim at the next that is. */
static uint64_t weigh_first_overflow(sampled_event *sampled)
{
    uint64_t now = thread_cpu_ns(), mean = sampled->mean_ns;
    uint64_t overflows = (now - sampled->changed_cpu_ns + sampled->period / 4) / sampled->period;
    uint64_t late = (MAX(overflows, 1) - 1) * sampled->period % mean;
    sampled->is_first = late >= sampled->period;
    sampled->changed_cpu_ns = now;
    sampled->until_change = SAMPLES_PER_PERIOD;
    set_period(sampled,
               sampled->is_first ? period_until(sampled, mean - late) : vary(sampled, mean));
    return sampled->is_first ? 0 : mean;
}

static uint64_t weigh_time_overflow(sampled_event *sampled)
{
    if (sampled->is_first)
        return weigh_first_overflow(sampled);
    uint64_t cost = sampled->period;
    if (--sampled->until_change == 0) {
        sampled->until_change = SAMPLES_PER_PERIOD;
        set_period(sampled, vary(sampled, sampled->mean_ns));
    }
    return cost;
}

/* The period to use after `count` events in `elapsed_ns`. */
static uint64_t period_at(sampled_event *sampled, uint64_t count, uint64_t elapsed_ns)
{
    bool is_hardware = process.event.kind == EVENT_HARDWARE;
    uint64_t fixed = process.settings.period;
    uint64_t gap_ns = MAX(fixed ? 0 : sampled->mean_ns, is_hardware ? process.hardware_gap_ns : 0);
    uint64_t wanted = (uint64_t)MIN((double)count / (double)(elapsed_ns + 1) * (double)gap_ns,
                                    (double)sampled->period * MAX_PERIOD_GROWTH);
    if (fixed)
        return MAX(wanted, fixed);
    uint64_t varied = vary(sampled, wanted);
    return MAX(varied, is_hardware ? SHORTEST_HARDWARE_PERIOD : 1);
}

/* Aims the period at the wanted frequency, from the rate over the last batch of samples. */
static void adapt_period(sampled_event *sampled)
{
    uint64_t now = thread_cpu_ns();
    uint64_t period = period_at(sampled, sampled->sampled_count - sampled->changed_count,
                                now - sampled->changed_cpu_ns);
    if (period != sampled->period)
        set_period(sampled, period);
    sampled->changed_cpu_ns = now;
    sampled->changed_count = sampled->sampled_count;
    sampled->until_change = sampled->batch = MIN(sampled->batch + 1, SAMPLES_PER_PERIOD);
}

/* Signals merge, and the kernel throttles, so a sample costs what was really counted. */
static uint64_t weigh_counted_overflow(sampled_event *sampled)
{
    uint64_t count = 0, before = sampled->sampled_count;
    if (!trigger_read(&sampled->trigger, &count))
        return 0;
    sampled->sampled_count = count;
    sampled->quiet_ns = 0;
    if ((!process.settings.period || process.event.kind == EVENT_HARDWARE) &&
        --sampled->until_change == 0)
        adapt_period(sampled);
    return count - before;
}

/* A rate that falls brings no overflow to adapt at. What was counted at the old rate goes to no
 * sample, since the next will be somewhere else; reports know of it from the intervals. */
void overflows_note_quiet(sampled_event *sampled, uint64_t elapsed_ns)
{
    uint64_t count;
    sampled->quiet_ns += elapsed_ns;
    if (process.settings.period || sampled->quiet_ns < QUIET_PERIODS * sampled->mean_ns ||
        !trigger_read(&sampled->trigger, &count))
        return;
    uint64_t period = period_at(sampled, count - sampled->sampled_count, sampled->quiet_ns);
    if (period > sampled->period / 2)
        return;
    set_period(sampled, period);
    begin_batches(sampled, count);
}

uint64_t overflows_weigh(sampled_event *sampled, const siginfo_t *signal)
{
    if (!sampled->is_on || !trigger_accept(&sampled->trigger, signal))
        return 0;
    return event_is_time(&process.event) ? weigh_time_overflow(sampled)
                                         : weigh_counted_overflow(sampled);
}

bool overflows_take_count(sampled_event *sampled, uint64_t *count)
{
    uint64_t total = 0;
    if (event_is_time(&process.event) || !trigger_read(&sampled->trigger, &total))
        return false;
    *count = sampled->untaken + total - sampled->counted;
    sampled->counted = total;
    sampled->untaken = 0;
    return true;
}
