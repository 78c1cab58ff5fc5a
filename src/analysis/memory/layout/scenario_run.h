/* Runs one process's requests through the caches of one scenario. */
#pragma once

#include "analysis/memory/layout/requests.h"
#include "analysis/memory/layout/scenario.h"

typedef struct scenario_run scenario_run;

/* `subject_of` gives each variable of the plan its number in the requests. It and `zones` must
 * outlive the result. */
scenario_run *scenario_run_new(scenario *plan, const cache_setup *caches, const heap_zones *zones,
                               const uint32_t *subject_of);

/* Whether it needs the requests' `in_zones`. */
bool scenario_run_moves_zones(const scenario_run *self);

/* Any one thread at a time may call this. */
void scenario_run_take(scenario_run *self, const request_list *requests);

/* Adds the misses to the plan's, and frees the run. */
void scenario_run_end(scenario_run *self);
