/* A run's metrics as a fine-grained time series, from which slices of any length are cut. Lengths
 * and positions are in seconds, or instructions for a trace. A zeroed series is empty and ready. */
#pragma once

#include "synth/model/model.h"

typedef ARRAY(double) positions;

typedef struct {
    load_model steps;    /* With targets, and no work. */
    positions marks;     /* Where the program's marked phases change, in order. */
    double tick_seconds; /* The kernel's tick, in a recording; or 0. */
} metric_series;

void series_free(metric_series *self);

static inline double slice_length(const model_slice *slice)
{
    return slice->seconds + (double)slice->instructions;
}

/* Cores play side by side, so they count once. */
double series_length(const load_model *steps);

/* The end positions of slices of this length. A remainder under half the length joins the last
 * slice. */
positions series_even_ends(double whole, double length);

/* Cuts `steps` into slices that end at `ends`, each with the mean targets and background of the
 * steps in it. A slice past the last step has none. */
load_model series_cut(const load_model *steps, const positions *ends);

/* Makes a model of cores one of their targets together. Any other stays as it is. */
void series_join_cores(load_model *steps);
