/* Adds up a trace's costs by call stack. Keeping every instruction under every stack would take too
 * much memory, so the caller says how much detail it needs. */
#pragma once

#include "analysis/memory/measure.h"
#include "analysis/profile/stack_costs.h"

typedef enum {
    /* Whole stacks, of functions without lines. One that calls itself directly is there once. */
    KEEP_FUNCTIONS,
    /* Each instruction under the call that it ran in, with `calls` for what is further in or out.
     */
    KEEP_CALLS,
    /* Each instruction of one function, and "(other)" for the rest, under the set of that
     * function's calls that were open, in no order. */
    KEEP_ONE_FUNCTION,
} trace_stack_detail;

typedef struct {
    trace_stack_detail detail;
    const char *function; /* For KEEP_ONE_FUNCTION, as symbols_is_named() takes it. */
    measure first;        /* The first column. Reads, writes and the like follow it. */
    simulator_options simulation;
} trace_costs_query;

/* `source` must not name data. The result points into it. Free it either way. */
bool stack_costs_of_trace(stack_costs *costs, replay_source *source, const trace_costs_query *query,
                          failure *why);
