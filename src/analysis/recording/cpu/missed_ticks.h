/* Where another thread wants the CPU, the scheduler gives a woken thread its turn at a tick. One
 * that soon sleeps again is then seldom running at the next, so the timer sees too little of it: a
 * tenth to a fifth less for a server beside its clients. The readings tell when that happened, so
 * the code that ran then gets the time. */
#pragma once

#include "analysis/recording/cpu/thread_sums.h"
#include "base/array.h"

/* How a thread's raw costs become calibrated ones. */
typedef struct {
    double event, tick; /* Factors. */
    double burst_cost;  /* More for the tick samples of short bursts, over all of them. */
} sample_scales;

/* What calibration keeps of a thread. */
typedef struct {
    thread_sums sums;
    sample_scales scales;
    uint64_t last_reading_ns;
    /* By a batch's first segment: the window that is open at the batch's end, as it later closes.
     */
    ARRAY(tick_window) last_windows;
    size_t closed_segments; /* How many segments end in a window that has closed. */
} thread_calibration;

bool missed_ticks_has_timer_alone(const tick_window *window);

/* Whether the thread ran in bursts much shorter than a tick, and ticks saw a fair part of them. The
 * bursts that were seen then stand for those that were not. Longer runs cannot stand for them,
 * since a tick sees every one of those. */
bool missed_ticks_has_short_bursts(const tick_window *window);

/* Whether missed_ticks_scale() can differ from `scales->tick`. */
bool missed_ticks_vary(const thread_sums *sums, const sample_scales *scales);

/* The factor for the tick samples of one of a thread's windows. What calibration adds falls where
 * the count ran ahead of the samples. Those after the last window take `scales->tick`. */
double missed_ticks_scale(const thread_sums *sums, const sample_scales *scales,
                          const tick_window *window);
