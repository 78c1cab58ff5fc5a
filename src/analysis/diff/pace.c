#include "analysis/diff/pace.h"

#include <math.h>

#include "base/macros.h"
#include "base/order.h"
#include "base/units.h"

enum {
    GAPS = 7, /* After a change, to find the new period by. */
    FEWEST_DELAYS = 6,
    SHORTEST_DELAY_NS = 200,
    LONGEST_DELAY_NS = 200 * NS_PER_US, /* Beyond that, the thread was not running. */
    COLD_NS = 300 * NS_PER_US,          /* What a preemption may cost. */
};

static const double most_crowding_error = 0.15;

/* How late the second of these samples came, if it is the first with a new period; or NAN. */
static double delay_of(const recording_sample *const samples[GAPS + 2])
{
    if (samples[0]->cost == samples[1]->cost || samples[1]->cost != samples[GAPS + 1]->cost)
        return NAN;
    double gaps[GAPS];
    for (size_t i = 0; i < GAPS; i++)
        gaps[i] = (double)(samples[i + 2]->time_ns - samples[i + 1]->time_ns);
    qsort(gaps, GAPS, sizeof *gaps, order_double);
    size_t unbroken = 1;
    while (unbroken < GAPS && gaps[unbroken] - gaps[0] <= LONGEST_DELAY_NS)
        unbroken++;
    return (double)(samples[1]->time_ns - samples[0]->time_ns) - gaps[unbroken / 2];
}

/* The mean without the outer tenths, and its variance. */
static diff_pace trimmed_mean(double *values, size_t count)
{
    qsort(values, count, sizeof *values, order_double);
    size_t outer = (count + 9) / 10;
    double kept = (double)(count - 2 * outer), sum = 0, squares = 0;
    for (size_t i = outer; i < count - outer; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++) {
        double deviation = values[MIN(MAX(i, outer), count - outer - 1)] - sum / kept;
        squares += deviation * deviation;
    }
    return (diff_pace){sum / kept, squares / (kept * (kept - 1))};
}

/* A thread that is preempted comes back to cold caches, which the delays do not show. */
static double crowding_error(const recording *run, const selection *chosen)
{
    double preemptions = 0, cpu_ns = 0;
    array_each(thread, &run->threads) {
        if (!chosen->threads[thread - run->threads.items])
            continue;
        array_each(interval, &thread->intervals) {
            counter_set set = recording_counters(run, interval->counters);
            preemptions += (double)set.values[COUNTER_PREEMPTIONS];
            cpu_ns += (double)set.values[COUNTER_CPU_NS];
        }
    }
    return MIN(preemptions * COLD_NS / MAX(cpu_ns, 1), most_crowding_error);
}

diff_pace pace_of(const recording *run, const selection *chosen)
{
    ARRAY(double) logarithms = {0};
    ARRAY(const recording_sample *) samples = {0};
    selection_each(thread, sample, chosen, run)
        if (run->cost_is_time && sample->kind == SAMPLE_EVENT)
            array_push(&samples, sample);
    for (size_t i = 0; i + GAPS + 2 <= samples.count; i++) {
        double delay = delay_of(&samples.items[i]);
        if (delay >= SHORTEST_DELAY_NS && delay <= LONGEST_DELAY_NS)
            array_push(&logarithms, log(delay));
    }
    diff_pace pace = logarithms.count < FEWEST_DELAYS
                         ? (diff_pace){NAN, NAN}
                         : trimmed_mean(logarithms.items, logarithms.count);
    pace.variance += pow(crowding_error(run, chosen), 2);
    array_free(&samples);
    array_free(&logarithms);
    return pace;
}
