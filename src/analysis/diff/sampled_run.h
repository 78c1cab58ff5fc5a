/* Makes one run of a comparison from a recording. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/profile/profile.h"

/* From a profile by function or phase, with variances. The names are copied into `memory`. */
diff_run sampled_run_make(arena *memory, const profile *costs);

/* Whether the same work costs more at some times than at others, as time does. */
bool sampled_run_drifts(const recording_cost *cost);

/* Whether the timer took some of its samples, which then vary as independent ones do. */
bool sampled_run_has_ticks(const recording_cost *cost);

/* A diff_cost's `build`, for a function of that module. */
uint64_t sampled_run_build(const recording *run, const symbols_function *function,
                           uint32_t module_index);

/* Whether a sampled binary has changed or gone, so that only its symbol table's names are left. */
bool sampled_run_lacks_binary(code_names *names);
bool sampled_run_lacks_module(code_names *names, uint32_t module);
