/* Finds how much of each generator meets several targets at once.
 *
 * Least squares over the generators' calibrated effects gives a mix for any aim. One PID loop for
 * each metric moves the aim away from the target, until what is measured meets the target. Since a
 * loop turns an aim and not a generator, the loops do not fight over coupled generators.
 *
 * Every value here adds up over the parts of a mix: `ipc` is held as cycles an instruction. */
#pragma once

#include "synth/metrics.h"
#include "synth/runtime/load.h"

/* What the generators do, each alone, for one unit of it. */
typedef struct {
    uint32_t usable; /* Bit N stands for generator N. */
    metric_values effects[GENERATOR_COUNT];
    double reluctance[GENERATOR_COUNT]; /* Of mixes that do the same, the least is taken. */
    bool are_shares;                    /* The amounts add up to 1. */
    metric_values constant;             /* What happens whatever the mix, or zeros. */
} plant;

typedef struct {
    double proportional, integral, derivative;
} pid_gains;

/* For a few long trials, and for many short and noisy ones. */
extern const pid_gains GAINS_FOR_TRIALS, GAINS_FOR_STEERING;

typedef struct {
    /* Set these, and then call regulator_aim(). */
    const plant *model;
    pid_gains gains;
    metric_values targets; /* NAN leaves a metric free. */
    double reach;          /* The part of a target within which it counts as met. */
    /* From the targets to the aims, as parts of regulator_scale(). Zeros, or a past solution. */
    metric_values offsets;

    double amounts[GENERATOR_COUNT];
    metric_values expected;           /* Of those amounts, by the plant. */
    metric_values errors, earlier[2]; /* The last three that the loops saw. */
} regulator;

/* What errors in a metric are parts of: its target, unless that is next to nothing. */
double regulator_scale(const regulator *self, metric_id id);

/* Sets the amounts. */
void regulator_aim(regulator *self);

/* Takes what the amounts did, and aims again. A metric that was not measured keeps its aim. */
void regulator_correct(regulator *self, const metric_values *measured);

/* The weighted error that the least squares lowers, as a part of the targets. */
double regulator_distance(const regulator *self, const metric_values *measured);

/* Whether each metric that matters is within `tolerance`, or as near as any mix would bring it. */
bool regulator_is_settled(const regulator *self, const metric_values *measured, double tolerance);

/* The metrics for which even the plant has no mix. */
metric_set regulator_out_of_reach(const regulator *self);
