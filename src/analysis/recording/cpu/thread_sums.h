/* All that calibration needs to know of a thread, added up as its samples and readings go by in the
 * order of their times. It takes the same room however long the thread ran. Costs are raw. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

typedef enum { SAMPLE_EVENT, SAMPLE_USER_TICK, SAMPLE_KERNEL_TICK, SAMPLE_KINDS } sample_kind;

typedef struct {
    double costs[SAMPLE_KINDS], counts[SAMPLE_KINDS];
    double event_squares; /* Of the costs of the event's samples. */
} sample_sums;

/* Whole intervals, until they hold a few tick samples. */
typedef struct {
    double missed; /* CPU time, less the cost of the samples. It may be negative. */
    double tick_cost, ticks;
    bool has_event, has_unkept;
    bool has_long_run; /* In one of its intervals the thread seldom slept. */
} tick_window;

/* Of the windows of one sort. */
typedef struct {
    double tick_cost, missed;
    double shortfall; /* The sum of `missed` where it is positive. */
} window_sums;

typedef struct {
    /* Set by the caller. */
    bool of_time; /* The samples are of CPU time, and not of another event. */
    double tick_ns;
    double period_ns; /* The longest that the thread's samples have been apart, on average. */

    bool has_count;
    double counted;
    double user_ns, system_ns; /* Of the readings that have them. */
    sample_sums covered;       /* The samples before the last reading, */
    sample_sums uncovered;     /* and those after it. */
    double unkept_event_cost, unkept_tick_cost;
    double silent_ns; /* Went by without a signal, and not because ticks can be missed. */

    tick_window window;                    /* The one that is open. */
    window_sums timer_alone, short_bursts; /* See missed_ticks.h. */
} thread_sums;

static inline void thread_sums_add_sample(thread_sums *sums, sample_kind kind, double cost)
{
    sums->uncovered.costs[kind] += cost;
    sums->uncovered.counts[kind]++;
    sums->uncovered.event_squares += kind == SAMPLE_EVENT ? cost * cost : 0;
}

/* Returns true if the reading closes a window, and then copies that to `closed`. */
bool thread_sums_add_reading(thread_sums *sums, const counter_set *reading, tick_window *closed);

static inline double sample_sums_tick_cost(const sample_sums *samples)
{
    return samples->costs[SAMPLE_USER_TICK] + samples->costs[SAMPLE_KERNEL_TICK];
}

static inline double sample_sums_tick_count(const sample_sums *samples)
{
    return samples->counts[SAMPLE_USER_TICK] + samples->counts[SAMPLE_KERNEL_TICK];
}
