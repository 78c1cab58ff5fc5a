/* Chooses slices that follow a run's phases. */
#pragma once

#include "synth/targets/series.h"

/* Returns the slices' end positions: at the program's own markers if it has any, or else where the
 * metrics change. No slice is shorter than `shortest`, unless the run is. */
positions phases_ends(const metric_series *run, double shortest);
