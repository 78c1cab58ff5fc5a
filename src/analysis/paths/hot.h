/* Chooses the few paths that explain most of a run. No element lies in two occurrences, so the
 * shares add up, and no path is a rotation, a multiple or a part of another. */
#pragma once

#include "analysis/paths/path_list.h"
#include "base/stage_progress.h"

typedef struct {
    size_t limit;              /* The most paths to return. */
    double min_coverage;       /* All occurrences' share of the total weight. */
    double min_local_coverage; /* One occurrence's mean share. */
    uint64_t max_reuse_distance;
    uint64_t min_length, max_length;

    stage_progress progress;
} hot_query;

#define HOT_USUAL                                                                                  \
    ((hot_query){.limit = SIZE_MAX,                                                                \
                 .min_coverage = 0.01,                                                             \
                 .max_reuse_distance = UINT64_MAX,                                                 \
                 .min_length = 1,                                                                  \
                 .max_length = 100000})

/* Returns the paths, heaviest first. A path may occur in several threads. */
path_list hot_find(const sequence *run, const hot_query *query);
