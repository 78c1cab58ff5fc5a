#include "synth/targets/from_recording.h"

#include <math.h>

#include "analysis/timeline/quantities.h"
#include "analysis/timeline/timeline.h"
#include "base/macros.h"
#include "base/order.h"
#include "base/units.h"

/* MOST_STEPS bounds the series' memory, and is far more than the usual 1,000 slices need. */
enum { MOST_STEPS = 50000, RUNNABLE = METRIC_COUNT };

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
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT; id++) {
        if (!metrics[id].event || quantities_find(&known, metrics[id].event) == RECORDING_NONE ||
            quantities_find(&known, "instructions") == RECORDING_NONE)
            continue;
        ask(&asked, id,
            id == METRIC_IPC
                ? "instructions / cycles"
                : arena_format(memory, "1000 * '%s' / instructions", metrics[id].event));
    }
    array_free(&known);
    if (!chosen->by_code && !chosen->filter.phase)
        ask(&asked, RUNNABLE, "(cpu + preempted) / wall");
    return asked;
}

static model_slice step_at(const timeline *whole, const questions *asked, size_t point)
{
    const timeline_lane *lane = whole->lanes.items;
    timeline_span span = timeline_point_span(whole, lane, point);
    model_slice step = model_empty_slice();
    step.seconds = (double)(span.end_ns - span.start_ns) / NS_PER_SECOND;
    for (size_t i = 0; i < asked->count; i++) {
        double value = lane->points[i][point];
        unsigned id = asked->meanings[i];
        if (id == RUNNABLE)
            step.threads = (unsigned)fmin(fmax(ceil(value - 0.25), 1), MAX_THREADS);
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

bool series_of_recording(metric_series *result, const recording *run, const selection *chosen,
                         failure *why)
{
    arena memory = {0};
    questions asked = questions_for(run, chosen, &memory);
    timeline_query query = {asked.formulas, asked.count, SPLIT_ALL,
                            timeline_round_interval(run, &chosen->filter, MOST_STEPS)};
    timeline whole;
    bool done = timeline_build(&whole, run, chosen, &query, why);
    result->steps.source = SOURCE_RECORDING;
    for (size_t i = 0; done && whole.lanes.count && i < whole.lanes.items->point_count; i++) {
        model_slice step = step_at(&whole, &asked, i);
        if (!chosen->filter.phase || !isnan(step.targets.of[METRIC_CPU]))
            array_push(&result->steps.slices, step);
    }
    if (!chosen->filter.phase)
        add_marks(result, run, chosen);
    timeline_free(&whole);
    arena_free(&memory);
    return done && (model_metrics(&result->steps) ||
                    fail(why, "nothing ran in that part of the recording: widen the filters"));
}
