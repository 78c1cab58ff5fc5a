/* Builds the metric series of a recording, over all chosen threads and processes together. */
#pragma once

#include "analysis/profile/selection.h"
#include "synth/targets/series.h"

/* Steps are the recording's interval, or longer for a long run. Time outside a chosen phase is left
 * out. */
bool series_of_recording(metric_series *result, const recording *run, const selection *chosen,
                         failure *why);
