/* Slices that follow a run's phases. */
#pragma once

#include "synth/targets/course.h"

/* Their ends: at the program's own marks if it has any, or else where the metrics change. No slice
 * is shorter than `shortest`, unless the run is. */
positions phases_ends(const course *run, double shortest);
