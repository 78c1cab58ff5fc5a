/* How closely one run's metrics follow another's, slice by slice. */
#pragma once

#include "analysis/timeline/correlation.h"
#include "synth/targets/series.h"

/* Over the slices in which both have the metric. Where there are none, `related.points` is 0. */
typedef struct {
    correlation related;
    double means[2];
    double mean_error; /* The sum of the differences over the first's sum; NAN if that is 0. */
} agreement;

/* The two have slices of the same lengths. */
agreement comparison_of(const load_model both[2], metric_id id);
