/* Finds which pairs of a timeline's series are correlated. */
#pragma once

#include "analysis/timeline/correlation.h"
#include "analysis/timeline/timeline.h"

enum { COMPANIONS_MAX_POINTS = 20000000 }; /* Slices, summed over the pairs. */

typedef struct {
    const timeline_lane *lane;
    const timeline_metric *metric;
} companion;

typedef struct {
    companion sides[2];
    correlation result;
} companion_pair;

typedef ARRAY(companion_pair) companion_pairs;

/* Pairs each lane's metrics with each other, and each metric's lanes. The strongest come first,
 * and those without a correlation last. Release `pairs` with array_free(). */
bool companions_rank(companion_pairs *pairs, const timeline *whole, failure *why);

/* The metrics that are worth comparing in a recording: rates, so that the length of a slice moves
 * none of them, and levels. The list and its strings are in `memory`. */
const char **companions_usual_metrics(const recording *run, arena *memory, size_t *count);
