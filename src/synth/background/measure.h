/* Runs a background command alone, and fills in each slice's `background`. */
#pragma once

#include "base/stage_progress.h"
#include "synth/model/model.h"

enum { MEASURE_MOST_SECONDS = 10 };

/* For slices of time: watches it until it or the load ends. Past that many seconds it is taken to
 * go on at its mean. `warning` is empty if there is none. */
bool background_measure(load_model *model, const char *command, stage_progress progress,
                        failure *warning, failure *why);

/* For slices of instructions, from the course of its trace, which is spread over the whole load. */
void background_spread(load_model *model, const load_model *steps, failure *warning);

/* Whether the model's work is only the rest. */
bool background_is_in(const load_model *model);
