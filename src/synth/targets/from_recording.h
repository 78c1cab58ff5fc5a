/* Builds the metric series of a recording, over all chosen threads and processes together. */
#pragma once

#include "analysis/profile/selection.h"
#include "synth/targets/series.h"

/* Steps are the recording's interval, or longer for a long run. Time outside a chosen phase is left
 * out. */
/* With `as_demand`, `cpu` is what the program would have used with no rival and no profiler. */
bool series_of_recording(metric_series *result, const recording *run, const selection *chosen,
                         bool as_demand, failure *why);
