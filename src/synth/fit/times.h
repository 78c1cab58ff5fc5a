/* The second half of fitting a slice that is measured in seconds: divides its time on this machine
 * among the user-mode mix, system calls, page faults and sleep, and sets its resident memory. */
#pragma once

#include "synth/control/search.h"
#include "synth/fit/traffic_fit.h"
#include "synth/meters/meter.h"

typedef struct {
    meter *measurer;
    search method; /* With its limits; the rest is set here. */
    unsigned cores;
    double least_resident; /* What the generators and the player take in any case. */

    double step_seconds[GENERATOR_COUNT];
    metric_values growth_costs[2]; /* By small pages, and by huge ones. */
    double resident;
    plant model;
    mix unit; /* A second of the present slice's mix. */
    double seconds;
} time_fitter;

/* Times each generator alone. */
void times_calibrate(time_fitter *self, generator_set used, bool grows);

/* Fills the slice's work, with `proportions` for the part in user mode, around what its traffic
 * takes. */
solution times_fit(time_fitter *self, const metric_values *targets, const mix *proportions,
                   traffic_cost taken, model_slice *slice);
