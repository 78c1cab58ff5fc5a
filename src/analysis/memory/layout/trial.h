/* Runs one process's accesses under several scenarios at once. The caller's thread turns them into
 * requests, once for all, and other threads run those through each scenario's caches. */
#pragma once

#include "analysis/memory/layout/heap_zones.h"
#include "analysis/memory/layout/scenario.h"
#include "analysis/memory/simulator.h"

typedef struct trial trial;

/* `blocks` are all the heap blocks of the process. The arguments must outlive the result. */
trial *trial_begin(scenario *plans, size_t count, const cache_setup *caches,
                   const instance_list *blocks);

/* Consecutive accesses. */
typedef struct {
    const uint64_t *addresses;
    const trace_access *accesses;
    const variables_hit *hits;
    const bool *are_counted; /* NULL for all. */
    size_t count;
} trial_accesses;

void trial_add(trial *self, trial_accesses added);

/* Adds a line that the instruction cache lacked, before the next access. `repeats` says that the
 * last was of the same instruction. */
void trial_add_fetch(trial *self, uint64_t address, bool is_counted, bool repeats);

/* From now on each miss counts so many times. At first it is 1. */
void trial_weigh(trial *self, double weight);

/* Adds each plan's misses to its `misses`, and frees the trial. */
void trial_end(trial *self);
