#include "analysis/timeline/tally.h"

#include <math.h>

#include "analysis/timeline/activity.h"
#include "base/macros.h"
#include "base/units.h"

size_t tally_slice_at(const timeline *whole, uint64_t time_ns)
{
    uint64_t slice = (MAX(time_ns, whole->start_ns) - whole->start_ns) / whole->interval_ns;
    return MIN(slice, whole->slice_count - 1);
}

void tally_place_lane(const timeline *whole, timeline_lane *lane, timeline_span life)
{
    lane->start_ns = MAX(life.start_ns, whole->start_ns);
    lane->end_ns = MIN(life.end_ns, whole->end_ns);
    if (lane->start_ns >= lane->end_ns)
        return;
    lane->first_slice = tally_slice_at(whole, lane->start_ns);
    lane->point_count = tally_slice_at(whole, lane->end_ns - 1) + 1 - lane->first_slice;
}

/* The point that holds a time, or the nearest. */
static size_t point_at(const timeline *whole, const timeline_lane *lane, uint64_t time_ns)
{
    size_t slice = MAX(tally_slice_at(whole, time_ns), lane->first_slice);
    return MIN(slice - lane->first_slice, lane->point_count - 1);
}

tally_lane *tally_lane_numbered(const tally *sums, uint32_t number)
{
    uint32_t index = sums->lane_of[number];
    return index == RECORDING_NONE ? NULL : &sums->lanes.items[index];
}

tally_lane *tally_lane_of_thread(const tally *sums, const recording_thread *thread)
{
    if (sums->split == SPLIT_THREAD)
        return tally_lane_numbered(sums, thread - sums->run->threads.items);
    return tally_lane_numbered(sums, sums->split == SPLIT_PROCESS ? thread->process : 0);
}

/* Spreads a row of amounts evenly over a span. */
static void spread(const tally *sums, tally_lane *into, timeline_span span, const tally_cell *row)
{
    const timeline *whole = sums->result;
    const timeline_lane *lane = &into->lane;
    if (span.start_ns == span.end_ns)
        span = span.end_ns ? (timeline_span){span.end_ns - 1, span.end_ns} : (timeline_span){0, 1};
    size_t last = point_at(whole, lane, span.end_ns - 1);
    for (size_t point = point_at(whole, lane, span.start_ns); point <= last; point++) {
        timeline_span slice = timeline_point_span(whole, lane, point);
        uint64_t from_ns = MAX(slice.start_ns, span.start_ns),
                 to_ns = MIN(slice.end_ns, span.end_ns);
        if (from_ns >= to_ns)
            continue;
        double part = (double)(to_ns - from_ns) / (double)(span.end_ns - span.start_ns);
        tally_cell *cells = &into->cells[point * sums->columns.count];
        for (size_t i = 0; i < sums->columns.count; i++) {
            cells[i].sum += row[i].sum * part;
            cells[i].lacking_s += row[i].lacking_s * part;
        }
        into->is_present[point] = true;
    }
}

/* Sets a row to `share` of each reading in a set, for work that took `cpu_s`. */
static void fill_row(tally *sums, tally_cell *row, const counter_set *set, double share,
                     double cpu_s)
{
    sums->scaled |= set->scaled;
    for (size_t i = 0; i < sums->columns.count; i++) {
        const quantity *which = sums->columns.items[i];
        row[i] = (tally_cell){0};
        if (which->kind == KIND_READING && set->present >> which->counter & 1)
            row[i].sum = (double)set->values[which->counter] * which->unit * share;
        else if (which->kind == KIND_READING)
            row[i].lacking_s = cpu_s;
    }
    row[COLUMN_OF_CPU].sum = cpu_s;
}

static void add_alone(tally *sums, tally_lane *into, tally_cell *row, timeline_span span,
                      size_t column, double amount)
{
    fill_row(sums, row, &(counter_set){0}, 0, 0);
    row[column].sum = amount;
    spread(sums, into, span, row);
}

static void fill_time_off(tally_cell *row, double off_ns, double preempted_share)
{
    row[COLUMN_OF_PREEMPTED].sum = off_ns * preempted_share / NS_PER_SECOND;
    row[COLUMN_OF_ASLEEP].sum = off_ns * (1 - preempted_share) / NS_PER_SECOND;
}

static void add_pause(tally *sums, tally_lane *into, tally_cell *row, timeline_span span,
                      double preempted_share)
{
    if (span.start_ns >= span.end_ns)
        return;
    fill_row(sums, row, &(counter_set){0}, 0, 0);
    fill_time_off(row, (double)(span.end_ns - span.start_ns), preempted_share);
    spread(sums, into, span, row);
}

/* The main thread also ran while the agent started, before its first reading. */
static void add_startup(tally *sums, tally_lane *into, tally_cell *row,
                        const recording_thread *thread)
{
    const recording_process *process = &sums->run->processes.items[thread->process];
    timeline_span span = {process->start_ns, thread->start_ns};
    thread_totals totals = cost_of_thread(cost_of(sums->run, COST_CPU, &(failure){""}), thread);
    double cpu_ns = totals.unsampled.of[UNSAMPLED_STARTUP] + (double)process->inherited_cpu_ns -
                    (double)process->start_cpu_ns;
    if (cpu_ns > 0 && span.start_ns < span.end_ns)
        add_alone(sums, into, row, span, COLUMN_OF_CPU,
                  fmin(cpu_ns, (double)(span.end_ns - span.start_ns)) / NS_PER_SECOND);
}

static void add_work(tally *sums, tally_lane *into, tally_cell *row, const activity_span *span,
                     const counter_set *counters, double preempted_share)
{
    fill_row(sums, row, counters, span->share, span->cpu_ns / NS_PER_SECOND);
    fill_time_off(row, fmax((double)(span->end_ns - span->start_ns) - span->cpu_ns, 0),
                  preempted_share);
    spread(sums, into, (timeline_span){span->start_ns, span->end_ns}, row);
}

/* As spread() would, but it finds a slice only once for the samples in it. */
static void count_samples(const tally *sums, tally_lane *into, const sample_list *samples)
{
    timeline_span slice = {0};
    size_t point = 0;
    array_each(sample, samples) {
        uint64_t time_ns = MAX(sample->time_ns, 1) - 1;
        if (time_ns >= slice.end_ns) {
            point = point_at(sums->result, &into->lane, time_ns);
            slice = timeline_point_span(sums->result, &into->lane, point);
        }
        if (time_ns >= slice.start_ns && time_ns < slice.end_ns) {
            into->cells[point * sums->columns.count + COLUMN_OF_SAMPLES].sum++;
            into->is_present[point] = true;
        }
    }
}

static void add_readings(tally *sums, const recording_thread *thread, tally_cell *row)
{
    tally_lane *into = tally_lane_of_thread(sums, thread);
    if (!into)
        return;
    if (sums->run->processes.items[thread->process].main_thread ==
        thread - sums->run->threads.items)
        add_startup(sums, into, row, thread);
    activity found = {0};
    uint64_t known_ns = thread->start_ns;
    intervals_each(interval, sums->run, thread) {
        activity_place(&found, sums->run, thread, interval);
        const counter_set *set = &interval->counters;
        double counted =
            intervals_preempted_share(set, (double)(interval->end_ns - interval->start_ns));
        array_each(span, &found.spans) {
            double share = set->present & 1U << COUNTER_QUEUED_NS ? counted : !span->slept;
            add_pause(sums, into, row, (timeline_span){known_ns, span->start_ns}, share);
            add_work(sums, into, row, span, set, share);
            known_ns = span->end_ns;
        }
        count_samples(sums, into, &interval->samples);
    }
    add_pause(sums, into, row, (timeline_span){known_ns, thread->end_ns}, 0);
    activity_free(&found);
}

/* Where a sample has its own value of a counter, that replaces its share of the interval's. */
static void fill_from_sample(tally *sums, tally_cell *row, const recording_sample *sample)
{
    static const counter_set none;
    const counter_set *own = sample->counters ?: &none;
    bool of_time = recording_samples_time(sums->run);
    uint32_t known = own->present | (of_time ? 1U << COUNTER_USER_US | 1U << COUNTER_SYSTEM_US
                                             : 1U << COUNTER_EVENT);
    counter_id spent = !of_time            ? COUNTER_EVENT
                       : sample->in_kernel ? COUNTER_SYSTEM_US
                                           : COUNTER_USER_US;
    double cost = of_time ? sample->cost / NS_PER_SECOND : sample->cost;
    for (size_t i = 0; i < sums->columns.count; i++) {
        const quantity *which = sums->columns.items[i];
        if (which->kind == KIND_READING && known >> which->counter & 1)
            row[i] = (tally_cell){
                .sum = which->counter == spent ? cost : (double)own->values[which->counter]};
    }
    row[COLUMN_OF_SAMPLES].sum = 1;
}

static void add_sample(tally *sums, const recording_thread *thread, const recording_sample *sample,
                       const tally_cell *row)
{
    timeline_span span = {sample->time_ns - sample->duration_ns, sample->time_ns};
    uint32_t phase = sample->phase;
    do {
        tally_lane *into = sums->split == SPLIT_PHASE ? tally_lane_numbered(sums, phase)
                           : sums->split == SPLIT_CPU ? tally_lane_numbered(sums, sample->cpu)
                                                      : tally_lane_of_thread(sums, thread);
        if (into)
            spread(sums, into, span, row);
        phase = sums->run->phases.items[phase].parent;
    } while (phase && sums->split == SPLIT_PHASE);
}

/* Shares an interval's reading among its samples, by cost. */
static void share_reading(tally *sums, const recording_thread *thread, tally_cell *row,
                          recording_interval *interval)
{
    const counter_set *set = &interval->counters;
    double cost =
        (double)(set->values[COUNTER_UNKEPT_EVENT_COST] + set->values[COUNTER_UNKEPT_TICK_COST]);
    if (interval->end_ns > sums->result->start_ns && interval->end_ns <= sums->result->end_ns)
        sums->lost[tally_slice_at(sums->result, interval->end_ns - 1)] += cost;
    array_each(sample, &interval->samples)
        cost += sample->cost;
    array_each(sample, &interval->samples) {
        sums->kept[tally_slice_at(sums->result, sample->time_ns)] += sample->cost;
        if (!selection_takes(sums->chosen, sample))
            continue;
        double share = cost > 0 ? sample->cost / cost : 0;
        double cpu_ns = recording_samples_time(sums->run)
                            ? sample->cost
                            : share * (double)set->values[COUNTER_CPU_NS];
        fill_row(sums, row, set, share, cpu_ns / NS_PER_SECOND);
        fill_from_sample(sums, row, sample);
        add_sample(sums, thread, sample, row);
    }
}

/* A phase's lane has values while the phase is open, even if the thread sleeps. Split by thread,
 * `owner` is the thread itself or the main thread, whose phase it takes. */
static void mark_open_phases(tally *sums, const recording_thread *thread,
                             const recording_thread *owner, tally_cell *row)
{
    array_each(instance, &owner->instances) {
        tally_lane *into = sums->split == SPLIT_PHASE ? tally_lane_numbered(sums, instance->phase)
                                                      : tally_lane_of_thread(sums, thread);
        if (into && sums->chosen->phases[instance->phase])
            add_alone(sums, into, row, (timeline_span){instance->start_ns, instance->end_ns},
                      COLUMN_OF_CPU, 0);
    }
}

static void add_samples(tally *sums, const recording_thread *thread, tally_cell *row)
{
    intervals_each(interval, sums->run, thread)
        share_reading(sums, thread, row, interval);
    if (sums->split == SPLIT_CPU)
        return;
    mark_open_phases(sums, thread, thread, row);
    uint32_t main_thread = sums->run->processes.items[thread->process].main_thread;
    if (sums->split == SPLIT_THREAD && sums->chosen->filter.phase && main_thread != RECORDING_NONE)
        mark_open_phases(sums, thread, &sums->run->threads.items[main_thread], row);
}

static void add_costs(tally *sums, const recording_thread *thread, tally_cell *row, size_t column)
{
    fill_row(sums, row, &(counter_set){0}, 0, 0);
    selection_each_of(thread, sample, sums->chosen) {
        row[column].sum = cost_unit_value(sums->chosen->cost->unit, sample->cost);
        add_sample(sums, thread, sample, row);
    }
}

void tally_add_thread(tally *sums, uint32_t index)
{
    tally_cell *row = memory_allocate(sums->columns.count, sizeof *row);
    const recording_thread *thread = &sums->run->threads.items[index];
    (sums->by_samples ? add_samples : add_readings)(sums, thread, row);
    for (size_t i = 0; i < sums->columns.count; i++)
        if (sums->columns.items[i]->kind == KIND_COST)
            add_costs(sums, thread, row, i);
    free(row);
}
