/* Finds the cycle of each thread that runs an event loop. Its turns are too short for samples to
 * follow, so they are folded onto one: a sample's offset in its own turn gives its step's place in
 * the cycle. docs/internals/paths.md has the method. */
#pragma once

#include "analysis/paths/sampled/loop_steps.h"
#include "analysis/paths/sampled/samples.h"

/* This share of a path's occurrences are its slowest, and the others are typical. */
#define SLOWEST_SHARE 0.05

/* What one step took in all of a thread's turns. */
typedef struct {
    loop_step step;
    double samples, cost, cpu_cost;
    double slow_cost; /* In the slowest turns. */
} folded_step;

typedef struct {
    uint64_t turns; /* 0 for a thread that has no such loop. */
    uint64_t start_ns, end_ns;
    double period_ns;  /* The median turn. */
    double slow_turns; /* These three are estimated from the turns that were timed. */
    double slow_work_ns, typical_work_ns; /* Sums, without the poll. */
    ARRAY(folded_step) steps;
    folded_step rest; /* In no step, or outside the turns. */
} event_loop;

/* Returns a row for each of the listed threads. Their `places` must be contexts, and those of
 * threads that have a loop become CONTEXT_BREAK. The caller frees each row's `steps`, and the rows.
 */
event_loop *event_loops_fold(listed_samples *listed, context_tree *tree, const selection *chosen);
