/* What a background command did over time, and from that its part in each slice of a load. */
#pragma once

#include "synth/model/model.h"

/* Totals since it started: seconds of CPU, faults, resident bytes times seconds, and for each ratio
 * the count of its event. NAN is not counted. */
typedef struct {
    double seconds, instructions;
    metric_values totals;
} history_point;

typedef struct {
    ARRAY(history_point) points; /* In order, from one at 0 seconds. */
    bool has_ended;              /* Or else it goes on at its mean. */
} history;

/* For slices of time. */
void history_fill(const history *seen, load_model *model);

/* False, with a warning, if the background alone exceeds some target. For any slices. */
bool history_fits_targets(const load_model *model, failure *warning);
