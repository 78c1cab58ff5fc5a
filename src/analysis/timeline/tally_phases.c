/* How long a lane's phase was open, which does not depend on how the time is sliced. */
#include <math.h>

#include "analysis/timeline/tally.h"
#include "base/macros.h"
#include "base/units.h"

/* The lane that collects the times when a thread had a phase open. Split by CPU, those times are
 * the same for every lane, so the first collects them. */
static tally_lane *lane_for_spans(const tally *sums, const recording_thread *thread, uint32_t phase)
{
    if (sums->split == SPLIT_CPU)
        return sums->lanes.items;
    return sums->split == SPLIT_PHASE ? tally_lane_numbered(sums, phase)
                                      : tally_lane_of_thread(sums, thread);
}

static void add_spans(tally *sums, const recording_thread *thread, const recording_thread *owner)
{
    array_each(instance, &owner->instances) {
        tally_lane *into = lane_for_spans(sums, thread, instance->phase);
        timeline_span span = {MAX(instance->start_ns, thread->start_ns),
                              MIN(instance->end_ns, thread->end_ns)};
        if (into && sums->chosen->phases[instance->phase] && span.start_ns < span.end_ns)
            array_push(&into->open, span);
    }
}

static void add_thread(tally *sums, const recording_thread *thread)
{
    add_spans(sums, thread, thread);
    uint32_t main_thread = sums->run->processes.items[thread->process].main_thread;
    if (main_thread != RECORDING_NONE &&
        (sums->split == SPLIT_THREAD || !sums->chosen->threads[main_thread]))
        add_spans(sums, thread, &sums->run->threads.items[main_thread]);
}

static int by_start(const void *left, const void *right)
{
    const timeline_span *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

/* Leaves out the slices that have no values, as when the recording was paused. */
static uint64_t sampled_part_ns(const tally *sums, timeline_span span)
{
    const timeline *whole = sums->result;
    uint64_t sum_ns = 0;
    while (span.start_ns < span.end_ns) {
        size_t slice = tally_slice_at(whole, span.start_ns);
        uint64_t into_ns = (span.start_ns - whole->start_ns) % whole->interval_ns;
        uint64_t length_ns = MIN(whole->interval_ns - into_ns, span.end_ns - span.start_ns);
        sum_ns += tally_lost_slice(sums, slice) ? 0 : length_ns;
        span.start_ns += length_ns;
    }
    return sum_ns;
}

static double covered_s(const tally *sums, tally_lane *from)
{
    array_sort(&from->open, by_start);
    uint64_t sum_ns = 0, reached_ns = from->lane.start_ns;
    array_each(span, &from->open) {
        uint64_t start_ns = MAX(span->start_ns, reached_ns);
        reached_ns = MAX(MIN(span->end_ns, from->lane.end_ns), reached_ns);
        sum_ns += sampled_part_ns(sums, (timeline_span){start_ns, reached_ns});
    }
    return (double)sum_ns / NS_PER_SECOND;
}

/* The time is unknown for "(none)", and for a phase with instances too brief to be logged. */
static void forget_unknown(tally *sums)
{
    const recording *run = sums->run;
    uint64_t *logged = arena_allocate(&sums->memory, run->phases.count, sizeof *logged);
    array_each(thread, &run->threads)
        array_each(instance, &thread->instances)
            logged[instance->phase] += !instance->open;
    for (uint32_t i = 0; i < run->phases.count; i++) {
        const recording_phase *phase = &run->phases.items[i];
        if (!sums->chosen->phases[i] || (i && logged[i] >= phase->count))
            continue;
        if (sums->split == SPLIT_PHASE && tally_lane_numbered(sums, i))
            tally_lane_numbered(sums, i)->open_s = NAN;
        else if (sums->split != SPLIT_PHASE && !(i && sums->chosen->phases[phase->parent]))
            array_each(each, &sums->lanes)
                each->open_s = NAN;
    }
}

void tally_time_phases(tally *sums)
{
    for (size_t i = 0; i < sums->run->threads.count; i++)
        if (sums->chosen->threads[i])
            add_thread(sums, &sums->run->threads.items[i]);
    array_each(each, &sums->lanes) {
        bool borrows = sums->split == SPLIT_CPU && each != sums->lanes.items;
        each->open_s = borrows ? sums->lanes.items[0].open_s : covered_s(sums, each);
        array_free(&each->open);
    }
    forget_unknown(sums);
}
