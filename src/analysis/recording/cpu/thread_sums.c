#include "analysis/recording/cpu/thread_sums.h"

#include "analysis/recording/cpu/missed_ticks.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    TICKS_PER_WINDOW = 4, /* Fewer would make the weights noisy, and more would blur them. */
    SILENT_PERIODS = 8,   /* A signal that is this many periods late did not come. */
    SHORT_RUNS_PER_TICK =
        2 /* Runs are short when this many end in a sleep for each tick of CPU time. */
};

static void cover_samples(thread_sums *sums)
{
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        sums->covered.costs[kind] += sums->uncovered.costs[kind];
        sums->covered.counts[kind] += sums->uncovered.counts[kind];
    }
    sums->covered.event_squares += sums->uncovered.event_squares;
    sums->uncovered = (sample_sums){0};
}

/* Looks at the interval that a reading ends, while its samples are still the uncovered ones. */
static void add_interval(thread_sums *sums, const counter_set *reading, double unkept)
{
    const sample_sums *samples = &sums->uncovered;
    double cpu_ns = (double)reading->values[COUNTER_CPU_NS];
    double switches = (double)reading->values[COUNTER_SWITCHES];
    double sleeps = switches - (double)reading->values[COUNTER_PREEMPTIONS];
    double missed = cpu_ns - samples->costs[SAMPLE_EVENT] - sample_sums_tick_cost(samples) - unkept;
    /* A run that ends in a sleep can miss one tick. */
    if (missed > sleeps * sums->tick_ns + SILENT_PERIODS * MAX(sums->period_ns, sums->tick_ns))
        sums->silent_ns += missed;

    tick_window *window = &sums->window;
    window->missed += missed;
    window->tick_cost += sample_sums_tick_cost(samples);
    window->ticks += sample_sums_tick_count(samples);
    window->has_event |= samples->counts[SAMPLE_EVENT] > 0;
    window->has_unkept |= unkept > 0;
    window->has_long_run |= SHORT_RUNS_PER_TICK * cpu_ns > (sleeps + 1) * sums->tick_ns;
}

static void add_window(window_sums *sum, const tick_window *window)
{
    sum->tick_cost += window->tick_cost;
    sum->missed += window->missed;
    sum->shortfall += MAX(window->missed, 0);
}

bool thread_sums_add_reading(thread_sums *sums, const counter_set *reading, tick_window *closed)
{
    double unkept_event = (double)reading->values[COUNTER_UNKEPT_EVENT_COST];
    double unkept_tick = (double)reading->values[COUNTER_UNKEPT_TICK_COST];
    sums->unkept_event_cost += unkept_event;
    sums->unkept_tick_cost += unkept_tick;
    counter_id total = sums->of_time ? COUNTER_CPU_NS : COUNTER_EVENT;
    if (!(reading->present & 1U << total))
        return false;
    sums->has_count = true;
    sums->counted += (double)reading->values[total];
    sums->user_ns += (double)reading->values[COUNTER_USER_US] * NS_PER_US;
    sums->system_ns += (double)reading->values[COUNTER_SYSTEM_US] * NS_PER_US;
    if (sums->of_time)
        add_interval(sums, reading, unkept_event + unkept_tick);
    cover_samples(sums);

    if (sums->window.ticks < TICKS_PER_WINDOW)
        return false;
    *closed = sums->window;
    sums->window = (tick_window){0};
    if (missed_ticks_has_timer_alone(closed))
        add_window(&sums->timer_alone, closed);
    if (missed_ticks_has_short_bursts(closed))
        add_window(&sums->short_bursts, closed);
    return true;
}
