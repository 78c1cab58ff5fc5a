/* Changes a load model's targets and work together. */
#pragma once

#include "base/failure.h"
#include "synth/model/model.h"

/* One slice, as long as all of them, with their mean targets and all their work. */
void reshape_static(load_model *model);

/* `speed` times as short, at the same intensity; and `scale` times the CPU, faults and memory in
 * the same time, with more threads if that takes them. Ratios stay. */
bool reshape_resize(load_model *model, double speed, double scale, failure *why);
