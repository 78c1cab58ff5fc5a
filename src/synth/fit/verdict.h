/* How near a fit came to each metric, over all its slices. A zeroed verdict is empty and ready. */
#pragma once

#include "synth/meters/meter.h"

typedef struct {
    meter_id meter;
    size_t slices;       /* Slices that have a target for the metric. */
    size_t measured;     /* How many of those were measured. */
    size_t out_of_reach; /* How many of those no mix of generators can meet. */

    /* Sums, weighted by the slices' lengths. */
    double weight, targets;
    double measured_weight, measured_targets, achieved, errors, allowed;
} verdict;

/* `achieved` is NAN where the meter cannot tell. */
void verdict_add(verdict *self, metric_id id, double weight, double target, double achieved,
                 bool is_out_of_reach);

/* Whether the errors of all slices together are within the meter's reach. */
bool verdict_is_matched(const verdict *self);
