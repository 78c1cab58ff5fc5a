#include "analysis/timeline/timeline.h"

#include <math.h>

#include "analysis/timeline/tally.h"
#include "base/macros.h"
#include "base/units.h"

/* A slice has a sum when the readings cover all but this part of its CPU time. */
static const double tolerated_lack = 0.02;
/* A lane is drawn asleep when it used less than this part of a CPU. */
static const double hardly_running = 0.01;
/* Less waiting for a CPU than this is not worth a note. */
static const double noticeable_wait_s = 0.1;

bool timeline_check(const recording *run, failure *why)
{
    return !run->sections_only ||
           fail(why, "this recording was made with --sections-only, so it keeps nothing over "
                     "time: record again without it");
}

static timeline_span window_of(const recording *run, const profile_filter *filter)
{
    return (timeline_span){filter->from_ns,
                           MAX(MIN(filter->to_ns, run->duration_ns), filter->from_ns + 1)};
}

uint64_t timeline_round_interval(const recording *run, const profile_filter *filter, size_t slices)
{
    static const unsigned steps[] = {10, 15, 20, 25, 30, 40, 50, 60, 80};
    timeline_span window = window_of(run, filter);
    uint64_t least_ns = MAX((window.end_ns - window.start_ns - 1) / slices + 1,
                            recording_longest_interval(run, window.end_ns));
    for (uint64_t scale = 1; scale <= UINT64_MAX / 100; scale *= 10)
        for (size_t i = 0; i < COUNT_OF(steps); i++)
            if (steps[i] * scale >= least_ns)
                return steps[i] * scale;
    return least_ns;
}

timeline_span timeline_point_span(const timeline *whole, const timeline_lane *lane, size_t point)
{
    uint64_t start_ns = whole->start_ns + (lane->first_slice + point) * whole->interval_ns;
    return (timeline_span){MAX(start_ns, lane->start_ns),
                           start_ns + MIN(whole->interval_ns, lane->end_ns - start_ns)};
}

static void need_column(tally *sums, uint32_t name)
{
    array_each(column, &sums->columns)
        if (*column == &sums->known.items[name])
            return;
    array_push(&sums->columns, &sums->known.items[name]);
}

static bool study_metric(tally *sums, timeline_metric *metric, failure *why)
{
    bool has_level = false, has_other = false;
    array_each(step, &metric->formula) {
        if (step->operation != STEP_NAME)
            continue;
        if ((step->name == QUANTITY_ASLEEP || step->name == QUANTITY_PREEMPTED) && sums->by_samples)
            return fail(why,
                        "a thread that is off the CPU takes no samples, so '%s' cannot be "
                        "split or filtered by CPU, phase, module or function: use --from "
                        "and --to",
                        sums->known.items[step->name].name);
        bool is_level = sums->known.items[step->name].kind == KIND_LEVEL;
        *(is_level ? &has_level : &has_other) = true;
        metric->is_sampled |= step->name == QUANTITY_SAMPLES ||
                              sums->known.items[step->name].kind == KIND_COST ||
                              (sums->by_samples && !is_level && step->name != QUANTITY_WALL);
        need_column(sums, step->name);
    }
    metric->is_level = has_level && !has_other;
    return true;
}

static bool parse_metrics(tally *sums, const timeline_query *query, failure *why)
{
    const char **names = arena_allocate(&sums->memory, sums->known.count, sizeof *names);
    for (size_t i = 0; i < sums->known.count; i++)
        names[i] = sums->known.items[i].name;
    need_column(sums, QUANTITY_CPU);
    need_column(sums, QUANTITY_ASLEEP);
    need_column(sums, QUANTITY_PREEMPTED);
    need_column(sums, QUANTITY_SAMPLES);
    for (size_t i = 0; i < query->metric_count; i++) {
        timeline_metric *metric =
            array_push(&sums->result->metrics, (timeline_metric){.source = query->metrics[i]});
        if (!expression_parse(&metric->formula, metric->source, names, sums->known.count, why) ||
            !study_metric(sums, metric, why))
            return false;
    }
    return true;
}

/* Sets the `values` of the names from a row of cells. */
static void read_cells(const tally *sums, const tally_cell *cells, uint64_t wall_ns, double *values)
{
    for (size_t i = 0; i < sums->columns.count; i++) {
        bool is_known = cells[i].lacking_s <= tolerated_lack * cells[COLUMN_OF_CPU].sum;
        values[sums->columns.items[i] - sums->known.items] = is_known ? cells[i].sum : NAN;
    }
    values[QUANTITY_WALL] = (double)wall_ns / NS_PER_SECOND;
}

static bool follows_phases(const tally *sums)
{
    return sums->split == SPLIT_PHASE || sums->chosen->filter.phase;
}

static bool is_gap(const tally *sums, const tally_lane *from, size_t point)
{
    size_t slice = from->lane.first_slice + point;
    return (follows_phases(sums) && !from->is_present[point]) || tally_lost_slice(sums, slice) ||
           from->is_cut[point];
}

static void accumulate(const tally *sums, tally_cell *totals, const tally_cell *cells)
{
    for (size_t i = 0; i < sums->columns.count; i++) {
        if (sums->columns.items[i]->kind == KIND_LEVEL)
            totals[i] = isnan(cells[i].lacking_s) ? totals[i] : cells[i];
        else
            totals[i] = (tally_cell){totals[i].sum + cells[i].sum,
                                     totals[i].lacking_s + cells[i].lacking_s};
    }
}

/* Kernel work beside a sleep may have no sample to place it, and is then spread over the sleep. */
static bool is_asleep(const double *values)
{
    bool hardly_ran = values[QUANTITY_CPU] < hardly_running * values[QUANTITY_WALL];
    return (hardly_ran || values[QUANTITY_SAMPLES] == 0) &&
           values[QUANTITY_ASLEEP] > values[QUANTITY_WALL] / 2;
}

static timeline_lane evaluate_lane(tally *sums, const tally_lane *from, double *values)
{
    timeline *result = sums->result;
    timeline_lane lane = from->lane;
    lane.points = arena_allocate(&result->memory, result->metrics.count, sizeof *lane.points);
    lane.overall = arena_allocate(&result->memory, result->metrics.count, sizeof *lane.overall);
    lane.is_asleep = arena_allocate(&result->memory, lane.point_count, sizeof(bool));
    for (size_t i = 0; i < result->metrics.count; i++)
        lane.points[i] = arena_allocate(&result->memory, lane.point_count, sizeof(double));
    tally_cell *totals = arena_allocate(&sums->memory, sums->columns.count, sizeof *totals);
    for (size_t i = 0; i < sums->columns.count; i++)
        totals[i].lacking_s = sums->columns.items[i]->kind == KIND_LEVEL ? NAN : 0;

    uint64_t wall_ns = 0;
    for (size_t point = 0; point < lane.point_count; point++) {
        const tally_cell *cells = &from->cells[point * sums->columns.count];
        timeline_span span = timeline_point_span(result, &lane, point);
        bool gap = is_gap(sums, from, point);
        read_cells(sums, cells, span.end_ns - span.start_ns, values);
        for (size_t i = 0; i < result->metrics.count; i++)
            lane.points[i][point] =
                gap ? NAN : expression_evaluate(&result->metrics.items[i].formula, values);
        lane.is_asleep[point] = !from->is_cut[point] && is_asleep(values);
        if (!gap)
            accumulate(sums, totals, cells);
        wall_ns += gap ? 0 : span.end_ns - span.start_ns;
    }
    read_cells(sums, totals, wall_ns, values);
    if (follows_phases(sums))
        values[QUANTITY_WALL] = from->open_s;
    for (size_t i = 0; i < result->metrics.count; i++)
        lane.overall[i] = expression_evaluate(&result->metrics.items[i].formula, values);
    lane.cpu_s = values[QUANTITY_CPU];
    lane.preempted_s = values[QUANTITY_PREEMPTED];
    return lane;
}

static bool has_cut(const tally *sums)
{
    array_each(each, &sums->lanes)
        for (size_t point = 0; point < each->lane.point_count; point++)
            if (each->is_cut[point])
                return true;
    return false;
}

static void add_remarks(const tally *sums)
{
    timeline *result = sums->result;
    array_each(metric, &result->metrics) {
        array_each(step, &metric->formula) {
            const quantity *which = &sums->known.items[step->name];
            metric->is_scaled |= which->kind == KIND_READING && sums->scaled >> which->counter & 1;
        }
    }
    double cpu_s = 0, preempted_s = 0;
    array_each(lane, &result->lanes) {
        cpu_s += lane->cpu_s;
        preempted_s += lane->preempted_s;
    }
    if (preempted_s > fmax(cpu_s / 4, noticeable_wait_s))
        array_push(
            &result->notes,
            arena_format(&result->memory,
                         "the CPUs were contended: threads ran for %.2f s, and waited %.2f s "
                         "for their turn; see the metric preempted/wall",
                         cpu_s, preempted_s));
    if (result->interval_ns < recording_longest_interval(sums->run, result->end_ns))
        array_push(&result->notes, "the slices are finer than the recording's readings, which are "
                                   "spread over them: record with a shorter --interval");
    if (has_cut(sums))
        array_push(&result->notes,
                   "a series has a gap where the recording of one of its threads is "
                   "cut: --by thread shows which");
    if (sums->by_samples && (recording_has_note(sums->run, NOTE_WAS_PAUSED) ||
                             recording_has_flag(sums->run, PROCESS_STARTED_PAUSED)))
        array_push(&result->notes, "what ran while paused has no samples, and is left out");
    if (sums->split == SPLIT_CPU && recording_has_many_hosts(sums->run))
        array_push(&result->notes, "CPUs with one number on different hosts share a series: "
                                   "choose one host's with --process");
}

static void fill_lanes(tally *sums)
{
    for (uint32_t i = 0; i < sums->run->threads.count; i++)
        if (sums->chosen->threads[i])
            tally_add_thread(sums, i);
    tally_add_levels(sums);
    if (follows_phases(sums))
        tally_time_phases(sums);
    double *values = arena_allocate(&sums->memory, sums->known.count, sizeof *values);
    array_each(each, &sums->lanes)
        array_push(&sums->result->lanes, evaluate_lane(sums, each, values));
    add_remarks(sums);
}

void timeline_add_cost(quantities *known)
{
    if (quantities_find(known, TIMELINE_COST) == RECORDING_NONE)
        array_push(known, (quantity){TIMELINE_COST, .kind = KIND_COST});
}

bool timeline_build(timeline *result, const recording *run, const selection *chosen,
                    const timeline_query *query, failure *why)
{
    timeline_span window = window_of(run, &chosen->filter);
    *result = (timeline){window.start_ns, window.end_ns, .interval_ns = MAX(query->interval_ns, 1)};
    result->slice_count = (window.end_ns - window.start_ns - 1) / result->interval_ns + 1;
    tally sums = {run, chosen, result, query->split,
                  .by_samples = chosen->by_code || chosen->filter.phase ||
                                query->split == SPLIT_CPU || query->split == SPLIT_PHASE};
    sums.known = quantities_of(run, &sums.memory);
    timeline_add_cost(&sums.known);
    bool possible = timeline_check(run, why) && parse_metrics(&sums, query, why) &&
                    tally_make_lanes(&sums, why);
    if (possible)
        fill_lanes(&sums);
    array_free(&sums.known);
    array_free(&sums.columns);
    array_free(&sums.lanes);
    arena_free(&sums.memory);
    return possible;
}

void timeline_free(timeline *result)
{
    array_each(metric, &result->metrics)
        array_free(&metric->formula);
    array_free(&result->metrics);
    array_free(&result->lanes);
    array_free(&result->notes);
    arena_free(&result->memory);
}
