/* Keeps the ratios of a load that is being held, by each thread's hardware counters. */
#pragma once

#include "synth/fit/ratios.h"
#include "synth/meters/counters.h"

/* One thread's loops. They go on from slice to slice, since most of an error is the machine's. */
typedef struct {
    plant model;
    regulator loops;
    metric_set metrics;
    reading pending; /* Too short to tell anything yet. */
} helm;

void helm_start(helm *self, meter *gauge, generator_set usable);

/* Takes what the last work did, and gives the next, towards `targets`. */
void helm_steer(helm *self, const reading *taken, const metric_values *targets, mix *work);

typedef struct steering steering;

/* NULL, with the reason, where there is no PMU. The model must outlive it. */
steering *steering_new(const load_model *model, failure *why);
void steering_free(steering *self);

/* For hold_hooks. */
void steering_steer(void *context, unsigned thread, mixer *playing, size_t slice, mix *work);
