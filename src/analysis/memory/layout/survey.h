/* A first pass for the layout search: finds the variables that miss most, with hints at a better
 * layout for each, and gathers what later passes need. */
#pragma once

#include "analysis/memory/layout/heap_zones.h"
#include "analysis/memory/layout/sample.h"
#include "analysis/memory/layout/scenario.h"

typedef struct {
    const variables_variable *variable;
    miss_totals misses, conflicts;
    miss_totals clashes;    /* The conflicts that come straight after one of another variable. */
    uint64_t conflict_step; /* The bytes between most of one instruction's conflicts, or 0. */
    uint64_t step_lead;
    bool has_many_blocks;
} costly_variable;

typedef struct {
    const variables *data;
    const cache_setup *caches;
    miss_totals unchanged;         /* As in a report's totals. */
    miss_totals misses;            /* Of data. */
    uint64_t unnamed_misses;       /* In the first level, of data that cannot be changed. */
    ARRAY(costly_variable) costly; /* Those that can be changed, the costliest first. */
    ARRAY(uint64_t) accesses;      /* By field. */
    ARRAY(instance_list) blocks;   /* The heap blocks of each process. */
    access_sample sample;
} survey;

/* The source must name fields. Free the result either way. */
bool survey_take(survey *result, replay_source *source, const cache_setup *caches, failure *why);
void survey_free(survey *result);

/* How often each byte of a piece of the variable's elements was used, in all elements together. */
double survey_accesses_per_byte(const survey *result, const variables_variable *variable,
                                const layout_piece *piece);
