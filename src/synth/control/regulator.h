/* Finds how much of each generator meets several targets at once. Least squares over the
 * generators' calibrated effects gives a mix for any set of aims. One PID loop for each metric then
 * shifts that metric's aim until the measurement meets the target. The loops adjust aims and not
 * generators, so they do not fight over a generator that affects several metrics. Every value here
 * is additive over a mix, so `ipc` is held as its inverse, cycles per instruction. */
#pragma once

#include "synth/metrics.h"
#include "synth/runtime/load.h"

/* The controlled system (the "plant" of control theory): the effect of one unit of each generator,
 * run alone. */
typedef struct {
    uint32_t usable; /* Bit N stands for generator N. */
    metric_values effects[GENERATOR_COUNT];
    /* Among equally good mixes, the lowest total penalty wins. */
    double penalty[GENERATOR_COUNT];
    bool are_shares;        /* The amounts add up to 1. */
    metric_values constant; /* What happens whatever the mix, or zeros. */
} plant;

typedef struct {
    double proportional, integral, derivative;
} pid_gains;

/* The first suits a few long trials, and the second many short and noisy ones. */
extern const pid_gains GAINS_FOR_TRIALS, GAINS_FOR_STEERING;

typedef struct {
    /* Set these, and then call regulator_aim(). */
    const plant *model;
    pid_gains gains;
    metric_values targets; /* NAN leaves a metric free. */
    double reach;          /* The relative error within which a target counts as met. */
    /* Each aim minus its target, in units of regulator_scale(). Start from zeros, or a past
     * solution. */
    metric_values offsets;

    double amounts[GENERATOR_COUNT];
    metric_values expected;           /* What the plant predicts for `amounts`. */
    metric_values errors, earlier[2]; /* The last three errors, for the PID terms. */
} regulator;

/* What a metric's errors are relative to: its target, or a floor if the target is near zero. */
double regulator_scale(const regulator *self, metric_id id);

/* Solves for `amounts` from the targets and offsets. */
void regulator_aim(regulator *self);

/* Updates the offsets from a measurement of `amounts`, and solves again. A metric that was not
 * measured keeps its aim. */
void regulator_correct(regulator *self, const metric_values *measured);

/* The weighted error that the least squares lowers, as a part of the targets. */
double regulator_distance(const regulator *self, const metric_values *measured);

/* Whether each metric that matters is within `tolerance`, or as near as any mix would bring it. */
bool regulator_is_settled(const regulator *self, const metric_values *measured, double tolerance);

/* The metrics that no mix can meet, even by the calibration. */
metric_set regulator_out_of_reach(const regulator *self);
