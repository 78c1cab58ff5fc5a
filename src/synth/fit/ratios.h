/* The first half of fitting a slice: which share of the instructions each generator gets, so that
 * the ratios to instructions are met. */
#pragma once

#include "synth/control/search.h"
#include "synth/meters/meter.h"

/* The generators that are useful for these metrics under this meter. */
generator_set ratios_generators(metric_set wanted, meter_id measured_by);

/* Measures each generator alone. */
plant ratios_calibrate(meter *measurer, generator_set usable);

/* The ratios of `values` that are in `set`, with `ipc` inverted: to cycles per instruction, as a
 * regulator takes it, or back. */
metric_values ratios_invert_ipc(const metric_values *values, metric_set set);

/* The steps that make up so many instructions. */
mix ratios_work(const double shares[GENERATOR_COUNT], double instructions);

typedef struct {
    meter *measurer;
    search method; /* With its plant and limits; the rest is set here. */

    /* Events in excess of the targets so far, from rounding and unreachable slices. Later slices
     * compensate. */
    metric_values surplus;
    double instructions;
    mix tried, chosen;
    double tried_instructions;
} ratio_fitter;

/* Fits the next slice, which has about this many instructions. `work` gets whole steps. */
solution ratios_fit(ratio_fitter *self, const metric_values *targets, double instructions,
                    mix *work);
