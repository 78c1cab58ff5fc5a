/* A model of cores gives each of several cores a load of its own. Its slices come in groups that
 * play side by side: one for each core, always in the same order, and all of one length. */
#pragma once

#include "base/failure.h"
#include "synth/model/model.h"

/* How many slices a group has, or 0 in a model without cores. */
unsigned cores_count(const load_model *model);

/* Whether `slice` may come next in the model; if not, says why and what to do. */
bool cores_allow(const load_model *model, unsigned count, const model_slice *slice, failure *why);

/* Makes a model of what `change` makes of each core's slices, or of the slices of a model without
 * cores. `change` sees no cores, and must give each the same lengths. */
load_model cores_map(const load_model *model,
                     load_model (*change)(const load_model *part, const void *context),
                     const void *context);
