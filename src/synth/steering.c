#include "synth/steering.h"

#include <math.h>

/* A calibration runs inside the load, so it must add next to nothing to it. */
enum { CALIBRATION_INSTRUCTIONS = 30000, ENOUGH_INSTRUCTIONS = 200000 };

void controller_start(controller *self, meter *measurer, generator_set usable)
{
    *self = (controller){ratios_calibrate(measurer, usable), .metrics = measurer->metrics};
    self->loops = (regulator){&self->model, GAINS_FOR_STEERING, metrics_absent(),
                              .reach = meter_kinds[METER_PMU].reach};
}

void controller_steer(controller *self, const reading *taken, const metric_values *targets,
                      mix *work)
{
    self->pending.instructions += taken->instructions;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        self->pending.counts.of[id] += taken->counts.of[id];
    if (self->pending.instructions >= ENOUGH_INSTRUCTIONS) {
        metric_values measured = reading_ratios(&self->pending);
        regulator_correct(&self->loops, &measured);
        self->pending = (reading){0};
    }
    self->loops.targets = ratios_invert_ipc(targets, self->metrics);
    regulator_aim(&self->loops);
    mix steered = ratios_work(self->loops.amounts, ROUND_INSTRUCTIONS);
    if (metrics_present(&self->loops.targets) && mix_instructions(&steered) > 0)
        *work = steered;
}

typedef struct {
    meter measurer;
    mixer *playing;
    thread_counters counters;
    controller loops;
} steered_thread;

struct steering {
    const load_model *model;
    metric_set wanted;
    steered_thread *threads[MAX_THREADS];
};

steering *steering_new(const load_model *model, failure *why)
{
    thread_counters trial;
    if (!thread_counters_open(&trial, model_metrics(model), why))
        return NULL;
    thread_counters_close(&trial);
    steering *self = memory_allocate(1, sizeof *self);
    self->model = model;
    self->wanted = trial.metrics;
    return self;
}

void steering_free(steering *self)
{
    for (unsigned i = 0; self && i < MAX_THREADS; i++) {
        if (self->threads[i])
            thread_counters_close(&self->threads[i]->counters);
        free(self->threads[i]);
    }
    free(self);
}

/* Only the ratios of this reading mean anything. */
static reading measure_briefly(meter *measurer, const mix *work)
{
    steered_thread *self = (steered_thread *)measurer;
    mix brief = mix_scaled(work, CALIBRATION_INSTRUCTIONS / mix_instructions(work));
    thread_counters_take(&self->counters);
    mixer_play(self->playing, &brief);
    return thread_counters_take(&self->counters);
}

/* A thread that gets no counters plays the mix that was fitted. */
static steered_thread *start_thread(const steering *self, mixer *playing)
{
    steered_thread *thread = memory_allocate(1, sizeof *thread);
    failure why;
    if (!thread_counters_open(&thread->counters, self->wanted, &why))
        return thread;
    thread->measurer = (meter){METER_PMU, thread->counters.metrics, .measure = measure_briefly};
    thread->playing = playing;
    generator_set usable = ratios_generators(self->wanted, METER_PMU);
    for (int id = 0; id < SYSTEM; id++)
        if (generators[id].area != AREA_NONE && !playing->walks[generators[id].area].base)
            usable &= ~(1U << id);
    controller_start(&thread->loops, &thread->measurer, usable);
    return thread;
}

void steering_steer(void *context, unsigned thread, mixer *playing, size_t slice, mix *work)
{
    steering *self = context;
    if (!self->threads[thread])
        self->threads[thread] = start_thread(self, playing);
    steered_thread *own = self->threads[thread];
    if (!own->playing)
        return;
    reading taken = thread_counters_take(&own->counters);
    metric_values targets = model_own_targets(&self->model->slices.items[slice]);
    controller_steer(&own->loops, &taken, &targets, work);
}
