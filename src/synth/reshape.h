/* Changes a load model's targets and work together. */
#pragma once

#include "base/failure.h"
#include "synth/model/model.h"

/* One slice, as long as all of them, with their mean targets and all their work. */
void reshape_static(load_model *model);

/* Makes the load `speed` times shorter at the same intensity, and multiplies its CPU, faults and
 * memory by `scale`, adding threads if needed. Ratios do not change. */
bool reshape_resize(load_model *model, double speed, double scale, failure *why);
