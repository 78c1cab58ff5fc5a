/* Converts a load model to the `load` that the player takes. */
#pragma once

#include "synth/model/model.h"

/* The cores that a slice keeps busy with these targets. Without one for `cpu`, ratios keep every
 * thread busy, and 0 leaves the time to whatever the other targets take. */
double playing_cpu(const model_slice *slice, const metric_values *targets);

/* The traffic of one second with these targets, as load_slice has it in `rates`. */
traffic playing_traffic(const metric_values *targets);

/* With `with_background`, the load's hold targets are the full targets, since the command's usage
 * is counted as it runs. Otherwise they are the remainder that was fitted. */
load playing_load(const load_model *model, bool with_background, arena *memory);

/* Whether any slice has fixed work. One that was written by hand may have only targets. */
bool playing_has_work(const load_model *model);
