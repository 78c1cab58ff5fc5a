#include "synth/targets/from_trace.h"

#include <math.h>

#include "analysis/memory/simulator.h"
#include "base/macros.h"
#include "synth/meters/meter.h"

/* Steps start at LEAST_STEP instructions and lengthen as the trace goes on, so that their memory is
 * bounded. */
enum { MOST_STEPS = 20000, LEAST_STEP = 1000 };

typedef struct {
    metric_series *result;
    simulator_options options;
    simulator *caches;
    uint64_t step_length;
    double position;
    const trace_phase *phase;
    reading open;
} reader;

static void close_step(reader *self)
{
    if (!self->open.instructions)
        return;
    model_slice step = model_empty_slice();
    step.instructions = (uint64_t)self->open.instructions;
    metric_values ratios = reading_ratios(&self->open);
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_in(MODEL_METRICS, id))
            step.targets.of[id] = fmin(ratios.of[id], metrics[id].largest);
    array_push(&self->result->steps.slices, step);
    self->position += self->open.instructions;
    self->open = (reading){0};
}

static void count_accesses(double *counts, const trace_batch *batch)
{
    const uint64_t *address = batch->addresses;
    uint64_t all = 0, writes = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_block *block = batch->executions[i].block;
        for (uint32_t j = 0; j < block->access_count; j++, address++) {
            all += *address != 0;
            writes += *address && block->accesses[j].kind == TRACE_WRITE;
        }
    }
    counts[METRIC_READS] += (double)(all - writes);
    counts[METRIC_WRITES] += (double)writes;
}

static void count_miss(double *counts, const simulated_miss *miss)
{
    bool first = miss->first_level != CAUSE_NONE, last = miss->last_level != CAUSE_NONE;
    counts[miss->kind == MISS_BRANCH  ? METRIC_BRANCH
           : miss->kind == MISS_FETCH ? METRIC_I1
                                      : METRIC_D1] += first || miss->kind == MISS_BRANCH;
    counts[METRIC_LL] += last;
    counts[METRIC_D1_WRITE] += first && miss->kind == MISS_WRITE;
    counts[METRIC_LL_WRITE] += last && miss->kind == MISS_WRITE;
    counts[METRIC_LL_FETCH] += last && miss->kind == MISS_FETCH;
}

static void take_step(void *context, const replay_step *step)
{
    reader *self = context;
    simulated_misses misses = simulator_run(self->caches, &step->batch);
    if (!step->is_chosen)
        return;
    /* A mark ends a step only where that leaves steps few enough. */
    if (step->phase != self->phase && self->open.instructions * 4 >= (double)self->step_length)
        close_step(self);
    positions *marks = &self->result->marks;
    if (step->phase != self->phase &&
        (!marks->count || marks->items[marks->count - 1] < self->position))
        array_push(marks, self->position);
    self->phase = step->phase;

    self->open.instructions += (double)step->batch.instruction_count;
    count_accesses(self->open.counts.of, &step->batch);
    for (size_t i = 0; i < misses.count; i++)
        count_miss(self->open.counts.of, &misses.items[i]);
    if ((step->instructions + step->batch.instruction_count) / self->step_length >
        step->instructions / self->step_length)
        close_step(self);
}

static void begin_process(void *context, const replay_process *process)
{
    reader *self = context;
    (void)process;
    self->caches = simulator_new(&self->options);
}

static void end_process(void *context, const replay_process *process)
{
    reader *self = context;
    (void)process;
    close_step(self);
    simulator_free(self->caches);
    self->phase = NULL;
}

bool series_of_trace(metric_series *result, replay_source *source, const cache_setup *caches,
                     failure *why)
{
    double instructions = 0;
    for (size_t i = 0; i < trace_process_count(source->whole); i++)
        instructions += (double)trace_process_at(source->whole, i)->totals.instructions;
    reader self = {result, {*caches, .with_branches = true}, .step_length = LEAST_STEP};
    while ((double)self.step_length * MOST_STEPS < instructions)
        self.step_length *= 10;
    source->slice = self.step_length;
    result->steps.source = SOURCE_TRACE;
    result->steps.caches = *caches;
    return replay_run(
               source,
               &(replay_visitor){.begin = begin_process, .step = take_step, .end = end_process},
               &self, why) &&
           (result->steps.slices.count ||
            fail(why, "no instruction ran in that part of the trace: widen the filters"));
}
