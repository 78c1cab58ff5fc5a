/* Records a background command's usage over time, and shares it out among a load's slices. */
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
    bool has_ended;              /* If false, the command is assumed to go on at its mean rate. */
} history;

/* Fills in each slice's `background`. The slices must be measured in seconds. */
void history_fill(const history *seen, load_model *model);

/* False, with a warning, if the background alone exceeds some target. For any slices. */
bool history_fits_targets(const load_model *model, failure *warning);
