/* Studies an adaptive data cache, which switches configuration where a hot path begins and is
 * flushed at each switch. The run is divided among owners: each hot path, and last all other code.
 * A path keeps the cache until another owner's code begins; other code takes it only when it runs
 * for long. A plan gives each owner a configuration. Every figure here comes from replaying the
 * trace under a plan. */
#pragma once

#include "analysis/paths/path_list.h"
#include "analysis/paths/trace/configurations.h"
#include "analysis/paths/trace/reduced.h"

/* Instructions. Shorter runs of other code would not repay a flush. */
enum { ADAPTIVE_LONG_RUN = 10000 };
enum { ADAPTIVE_MAX_PATHS = 100 };

/* An instruction takes a cycle. A switch costs what a miss does. */
typedef struct {
    configuration_table table;
    unsigned fixed; /* The row to compare with. An access to it is the unit of energy. */
    double miss_cycles, miss_energy;
    double max_slowdown; /* Of the whole run. */
} adaptive_model;

typedef struct {
    unsigned configuration;
    uint64_t misses, switches;
} adaptive_share;

typedef struct {
    adaptive_share owners[ADAPTIVE_MAX_PATHS + 1];
} adaptive_plan;

typedef struct {
    uint32_t from, to; /* Owners. */
    uint64_t count;
} adaptive_handover;

typedef struct {
    adaptive_model model;
    uint32_t owner_count;
    uint64_t instructions[ADAPTIVE_MAX_PATHS + 1], accesses[ADAPTIVE_MAX_PATHS + 1];
    ARRAY(adaptive_handover) handovers;

    /* The first `model.table.count` plans each keep one configuration throughout. */
    ARRAY(adaptive_plan) plans;
    /* Those that take least energy within the slowdown: of all, and of those that never switch. */
    size_t best, best_single;
} adaptive_study;

typedef struct {
    uint64_t instructions, accesses, misses, switches;
    double energy, cycles;
} adaptive_cost;

/* The cost of one owner under a plan. Pass `owner_count` for the whole run. */
adaptive_cost adaptive_cost_of(const adaptive_study *study, const adaptive_plan *plan,
                               uint32_t owner);

/* Replays the trace in every configuration, and then under the plans that promise most. Free
 * `study` either way. */
bool adaptive_find(adaptive_study *study, const adaptive_model *model, path_list *hot,
                   const reduced_trace *reduced, replay_source *source, failure *why);
void adaptive_free(adaptive_study *study);

/* One pass over the trace. Fills in the misses and switches of the plans from `first` on; if
 * `first` is 0, also the instructions, accesses and handovers. */
bool adaptive_replay(adaptive_study *study, size_t first, path_list *hot,
                     const reduced_trace *reduced, replay_source *source, failure *why);
