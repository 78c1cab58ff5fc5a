#include "analysis/recording/cpu/missed_ticks.h"

#include "base/macros.h"

/* Where ticks see two thirds of the time, chance leaves under 1% of windows further behind. */
enum { MOST_MISSED_PER_SEEN = 3 };

bool missed_ticks_has_timer_alone(const tick_window *window)
{
    return !window->has_event && !window->has_unkept && window->tick_cost > 0;
}

bool missed_ticks_has_short_bursts(const tick_window *window)
{
    return !window->has_long_run && !window->has_unkept && window->tick_cost > 0 &&
           window->missed <= MOST_MISSED_PER_SEEN * window->tick_cost;
}

/* The window's part of `cost`, for each unit of its own samples' cost. */
static double share_of(double cost, const window_sums *all, const tick_window *window)
{
    return cost * MAX(window->missed, 0) / all->shortfall / window->tick_cost;
}

bool missed_ticks_vary(const thread_sums *sums, const sample_scales *scales)
{
    return (scales->tick > 1 && sums->timer_alone.shortfall > 0) || scales->burst_cost > 0;
}

double missed_ticks_scale(const thread_sums *sums, const sample_scales *scales,
                          const tick_window *window)
{
    const window_sums *alone = &sums->timer_alone;
    double scale = scales->tick;
    if (scale > 1 && alone->shortfall > 0 && missed_ticks_has_timer_alone(window))
        scale = 1 + share_of((scale - 1) * alone->tick_cost, alone, window);
    if (scales->burst_cost > 0 && missed_ticks_has_short_bursts(window))
        scale += share_of(scales->burst_cost, &sums->short_bursts, window);
    return scale;
}
