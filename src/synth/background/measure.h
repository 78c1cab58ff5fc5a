/* Runs a background command alone, and fills in each slice's `background`. */
#pragma once

#include "base/stage_progress.h"
#include "synth/model/model.h"

enum { MEASURE_MOST_SECONDS = 10 };

/* For slices measured in seconds: watches the command until it or the load ends. After
 * MEASURE_MOST_SECONDS, which keeps a fit short, it is assumed to go on at its mean rate. `warning`
 * is empty if there is none. */
bool background_measure(load_model *model, const char *command, stage_progress progress,
                        failure *warning, failure *why);

/* For slices measured in instructions: spreads `steps`, the metrics of the command's trace, over
 * the whole load. */
void background_spread(load_model *model, const load_model *steps, failure *warning);

/* Whether the model was fitted beside a background command, so that its work covers only the
 * remainder. */
bool background_is_in(const load_model *model);
