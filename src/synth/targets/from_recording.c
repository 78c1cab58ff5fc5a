#include "synth/targets/from_recording.h"

#include <math.h>
#include <sched.h>

#include "analysis/recording/intervals.h"
#include "analysis/recording/waits/stream.h"
#include "analysis/timeline/activity.h"
#include "analysis/timeline/quantities.h"
#include "analysis/timeline/timeline.h"
#include "base/macros.h"
#include "base/order.h"
#include "base/units.h"
#include "synth/targets/sample_cost.h"

/* MOST_STEPS bounds the series' memory, and is far more than the usual 1,000 slices need. */
enum { MOST_STEPS = 50000, RUNNABLE = METRIC_COUNT };

/* With fewer in a second, waits are long enough for the looks to tell when they were. */
enum { MANY_SWITCHES = 200 };

/* The timeline's formulas: one for each metric that the recording can tell, and the last for how
 * many threads wanted a CPU. */
typedef struct {
    const char *formulas[METRIC_COUNT + 1];
    unsigned meanings[METRIC_COUNT + 1];
    size_t count;
} questions;

static void ask(questions *asked, unsigned meaning, const char *formula)
{
    asked->formulas[asked->count] = formula;
    asked->meanings[asked->count++] = meaning;
}

static questions questions_for(const recording *run, const selection *chosen, arena *memory)
{
    questions asked = {0};
    ask(&asked, METRIC_CPU, "cpu / wall");
    ask(&asked, METRIC_SYSTEM, "system / wall");
    ask(&asked, METRIC_FAULTS, "faults / wall");
    ask(&asked, METRIC_RSS, "rss");
    quantities known = quantities_of(run, memory);
    for (metric_id id = METRIC_READ_BYTES; id < METRIC_FILE_WAIT; id++) {
        uint32_t found = quantities_find(&known, metrics[id].name);
        if (found != RECORDING_NONE && known.items[found].kind == KIND_READING)
            ask(&asked, id, arena_format(memory, "%s / wall", metrics[id].name));
    }
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT; id++) {
        if (!metrics[id].event || quantities_find(&known, metrics[id].event) == RECORDING_NONE ||
            quantities_find(&known, "instructions") == RECORDING_NONE)
            continue;
        if (id == METRIC_L2D &&
            quantities_find(&known, metrics[METRIC_L2I].event) == RECORDING_NONE)
            continue;
        ask(&asked, id,
            id == METRIC_IPC ? "instructions / cycles"
            : id == METRIC_L2D
                ? "1000 * max('l2-misses' - 'l2i-misses', 0) / instructions"
                : arena_format(memory, "1000 * '%s' / instructions", metrics[id].event));
    }
    array_free(&known);
    if (!chosen->by_code && !chosen->filter.phase)
        ask(&asked, RUNNABLE, "(cpu + preempted) / wall");
    return asked;
}

/* What the timeline does not tell, in seconds of one of its points. */
typedef struct {
    double file_wait; /* NAN if waits were not recorded. */
    double starved;   /* Waiting for a CPU, by threads that had no wish to sleep. */
    double profiling; /* The CPU time that taking samples took. */
} other_times;

typedef struct {
    const timeline *whole;
    other_times *points;
    cpu_set_t cpus; /* Those that the program was seen on. */
} other_series;

static void spread(other_series *into, timeline_span span, other_times amounts)
{
    const timeline *whole = into->whole;
    const timeline_lane *lane = whole->lanes.items;
    span.end_ns = MAX(span.end_ns, span.start_ns + 1);
    size_t first = (MAX(span.start_ns, lane->start_ns) - whole->start_ns) / whole->interval_ns;
    for (size_t point = first - lane->first_slice; point < lane->point_count; point++) {
        timeline_span step = timeline_point_span(whole, lane, point);
        uint64_t from_ns = MAX(step.start_ns, span.start_ns), to_ns = MIN(step.end_ns, span.end_ns);
        if (from_ns >= to_ns)
            break;
        double part = (double)(to_ns - from_ns) / (double)(span.end_ns - span.start_ns);
        into->points[point].file_wait += amounts.file_wait * part;
        into->points[point].starved += amounts.starved * part;
        into->points[point].profiling += amounts.profiling * part;
    }
}

static void add_file_waits(other_series *into, const recording *run, const selection *chosen)
{
    selection waits = *chosen;
    waits.cost = cost_of(run, COST_WAIT, &(failure){""});
    if (!waits.cost) {
        for (size_t i = 0; i < into->whole->lanes.items->point_count; i++)
            into->points[i].file_wait = NAN;
        return;
    }
    selection_each(thread, sample, &waits, run)
        if (wait_detail_of(sample).reason == WAIT_FILE)
            spread(into, (timeline_span){sample->time_ns - sample->duration_ns, sample->time_ns},
                   (other_times){.file_wait = sample->cost / NS_PER_SECOND});
}

/* A thread that sleeps between requests is paced by its clients, so waiting for a CPU delays its
 * work and adds none. Only one that never slept would have used the time. A sample by the timer
 * comes with the kernel's own tick, and costs far less than an event's. */
static void add_withheld(other_series *into, const recording *run, const recording_thread *thread,
                         const selection *chosen, double sample_seconds)
{
    activity found = {0};
    intervals_each(interval, run, thread) {
        double taken = 0, events = 0;
        array_each(sample, &interval->samples) {
            bool is_taken = chosen->phases[sample->phase];
            CPU_SET(sample->cpu % CPU_SETSIZE, &into->cpus);
            taken += is_taken;
            events += is_taken && !sample->by_timer;
        }
        double share =
            interval->samples.count ? taken / (double)interval->samples.count : chosen->phases[0];
        /* It wanted the whole interval, and had the parts where the timeline puts its work. */
        double wanted = intervals_never_slept(&interval->counters) ? share / NS_PER_SECOND : 0;
        spread(into, (timeline_span){interval->start_ns, interval->end_ns},
               (other_times){.starved = wanted * (double)(interval->end_ns - interval->start_ns)});
        activity_place(&found, run, thread, interval);
        array_each(span, &found.spans)
            spread(into, (timeline_span){span->start_ns, span->end_ns},
                   (other_times){.starved = -wanted * span->cpu_ns,
                                 .profiling = events * sample_seconds * span->share});
    }
    activity_free(&found);
}

/* Replaces the CPU time that was counted by that which the program would have used alone, on the
 * CPUs that it had. The busier it was, the more of the profiler's time it would have used too. */
static void make_demand(model_slice *step, const other_times *times, double cores)
{
    double *cpu = &step->targets.of[METRIC_CPU], *system = &step->targets.of[METRIC_SYSTEM];
    if (isnan(*cpu) || (*cpu == 0 && times->starved <= 0))
        return;
    double profiling = fmin(times->profiling / step->seconds, *cpu), own = *cpu - profiling;
    double wanted = fmax(fmin(*cpu + times->starved / step->seconds, cores), *cpu);
    *cpu = wanted - profiling * (1 - wanted / fmax(ceil(wanted - 0.05), wanted));
    *system = *system > own ? own : *system;
    step->withheld = fmax(*cpu - own, 0);
}

static model_slice step_at(const timeline *whole, const questions *asked, size_t point,
                           double file_wait)
{
    const timeline_lane *lane = whole->lanes.items;
    timeline_span span = timeline_point_span(whole, lane, point);
    model_slice step = model_empty_slice();
    step.seconds = (double)(span.end_ns - span.start_ns) / NS_PER_SECOND;
    file_wait /= step.seconds;
    step.targets.of[METRIC_FILE_WAIT] = file_wait > MAX_THREADS ? MAX_THREADS : file_wait;
    for (size_t i = 0; i < asked->count; i++) {
        double value = lane->points[i][point];
        unsigned id = asked->meanings[i];
        if (id == RUNNABLE)
            step.threads =
                (unsigned)fmin(fmax(ceil(value + fmax(file_wait, 0) - 0.25), 1), MAX_THREADS);
        else if (value >= 0)
            step.targets.of[id] = fmin(value, metrics[id].largest);
    }
    return step;
}

static void add_marks(metric_series *result, const recording *run, const selection *chosen)
{
    double from_ns = (double)chosen->filter.from_ns;
    array_each(thread, &run->threads)
        if (chosen->threads[thread - run->threads.items])
            array_each(instance, &thread->instances) {
                array_push(&result->marks, ((double)instance->start_ns - from_ns) / NS_PER_SECOND);
                array_push(&result->marks, ((double)instance->end_ns - from_ns) / NS_PER_SECOND);
            }
    array_sort(&result->marks, order_double);
}

/* A thread is looked at only some 50 times a second, and most of a disk's waits are far shorter
 * than that. So each second's are shared among its steps by their switches, which were counted. */
static void smooth_file_waits(load_model *steps)
{
    model_slice *end = steps->slices.items + steps->slices.count;
    for (model_slice *first = steps->slices.items, *next; first < end; first = next) {
        double seconds = 0, waits = 0, switches = 0;
        for (next = first; next < end && seconds < 1; next++) {
            seconds += next->seconds;
            waits += next->seconds * next->targets.of[METRIC_FILE_WAIT];
            switches += next->seconds * fmax(next->targets.of[METRIC_SWITCHES], 0);
        }
        for (model_slice *step = first; step < next && switches > MANY_SWITCHES && waits > 0;
             step++)
            step->targets.of[METRIC_FILE_WAIT] =
                fmin(waits / switches * fmax(step->targets.of[METRIC_SWITCHES], 0), MAX_THREADS);
    }
}

static void add_steps(load_model *steps, const timeline *whole, const questions *asked,
                      const selection *chosen, bool as_demand)
{
    const recording *run = chosen->run;
    size_t count = whole->lanes.items->point_count;
    other_series others = {whole, memory_allocate(count, sizeof *others.points), .cpus = {{0}}};
    add_file_waits(&others, run, chosen);
    double sample_seconds = as_demand ? sample_cost_measure() : 0;
    array_each(thread, &run->threads)
        if (as_demand && chosen->threads[thread - run->threads.items])
            add_withheld(&others, run, thread, chosen, sample_seconds);
    for (size_t i = 0; i < count; i++) {
        model_slice step = step_at(whole, asked, i, others.points[i].file_wait);
        if (as_demand)
            make_demand(&step, &others.points[i], CPU_COUNT(&others.cpus));
        if (!chosen->filter.phase || !isnan(step.targets.of[METRIC_CPU]))
            array_push(&steps->slices, step);
    }
    smooth_file_waits(steps);
    free(others.points);
}

bool series_of_recording(metric_series *result, const recording *run, const selection *chosen,
                         bool as_demand, failure *why)
{
    arena memory = {0};
    questions asked = questions_for(run, chosen, &memory);
    timeline_query query = {asked.formulas, asked.count, SPLIT_ALL,
                            timeline_round_interval(run, &chosen->filter, MOST_STEPS)};
    timeline whole;
    bool done = timeline_build(&whole, run, chosen, &query, why);
    result->steps.source = SOURCE_RECORDING;
    if (done && whole.lanes.count && whole.lanes.items->point_count)
        add_steps(&result->steps, &whole, &asked, chosen, as_demand);
    result->tick_seconds =
        run->processes.count ? (double)run->processes.items->tick_ns / NS_PER_SECOND : 0;
    if (!chosen->filter.phase)
        add_marks(result, run, chosen);
    timeline_free(&whole);
    arena_free(&memory);
    return done && (model_metrics(&result->steps) ||
                    fail(why, "nothing ran in that part of the recording: widen the filters"));
}
