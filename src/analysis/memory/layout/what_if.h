/* Replays a trace with its data laid out differently: as the user says, or as looks promising. */
#pragma once

#include "analysis/memory/layout/scenario.h"

/* A change that saves less than this share of the total miss cost is not worth making. */
#define WHAT_IF_LEAST_GAIN 0.01

typedef struct {
    miss_totals unchanged;
    scenario_list scenarios; /* The best first. */
    size_t tried;
    size_t left_out;         /* Those that look as if they help, and were not replayed. */
    uint64_t unnamed_misses; /* After a search, as in a survey. */
    arena memory;
} what_if;

/* Results point into what `source` and `changes` point to. Free them either way. */

/* One scenario, with all the changes. It takes two passes. The source must name fields. */
bool what_if_replay(what_if *result, replay_source *source, const cache_setup *caches,
                    const change_list *changes, failure *why);

/* The scenarios that help, if any. The source must name fields. One pass finds what to try, and
 * takes a sample to try it on. A second replays the best, at most `limit` of them. */
bool what_if_search(what_if *result, replay_source *source, const cache_setup *caches, size_t limit,
                    failure *why);

void what_if_free(what_if *result);
