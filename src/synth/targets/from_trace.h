/* Builds the metric series of a trace under simulated caches, counted as Cachegrind counts.
 * Processes follow one another, each starting with empty caches. */
#pragma once

#include "analysis/memory/replay.h"
#include "synth/targets/series.h"

/* The source's filter may not name a function or a variable. */
bool series_of_trace(metric_series *result, replay_source *source, const cache_setup *caches,
                     failure *why);
