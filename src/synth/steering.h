/* Feedback control in hold mode: adjusts each thread's mix by its hardware counters, to keep the
 * load's ratios on target. */
#pragma once

#include "synth/fit/ratios.h"
#include "synth/meters/counters.h"

/* One thread's controller. Its state carries over between slices, since most of the error comes
 * from the machine and not the slice. */
typedef struct {
    plant model;
    regulator loops;
    metric_set metrics;
    reading pending; /* Counts that are still too few to act on. */
} controller;

void controller_start(controller *self, meter *measurer, generator_set usable);

/* Takes the reading of the last work, and sets `work` to the next mix towards `targets`. */
void controller_steer(controller *self, const reading *taken, const metric_values *targets,
                      mix *work);

typedef struct steering steering;

/* NULL, with the reason, where there is no PMU. The model must outlive it. */
steering *steering_new(const load_model *model, failure *why);
void steering_free(steering *self);

/* For hold_hooks. */
void steering_steer(void *context, unsigned thread, mixer *playing, size_t slice, mix *work);
