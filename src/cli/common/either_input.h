/* For commands that read a recording or a trace: which it is, and the flags that only traces take.
 * Such a command has FILTER_FLAGS and LOOKUP_FLAGS too, which serve both. */
#pragma once

#include "analysis/memory/trace_costs.h"
#include "cli/common/cache_flags.h"
#include "cli/common/trace_input.h"

/* Start from EITHER_DEFAULTS. */
typedef struct {
    unsigned cost; /* A trace's measure; MEASURE_COUNT plus a recording's cost; or NOT_CHOSEN. */
    cache_options caches;
    trace_options trace;
    simulator_options simulation; /* From either_check(). */
} either_options;

#define EITHER_DEFAULTS ((either_options){.cost = NOT_CHOSEN})

/* Rows for a table of flags. `at` is the offset of an either_options. */
/* clang-format off */
#define EITHER_FLAGS(at)                                                                           \
    {"cost", 0, FLAG_CHOICE, (at) + offsetof(either_options, cost),                                \
     MEASURE_NAMES "|" COST_NAMES,                                                                 \
     "the cost that counts (default: cpu; of a trace, instructions)"},                             \
    TRACE_FLAG((at) + offsetof(either_options, trace), window, "FROM:TO",                          \
               "of a trace, only these instructions, such as 10M:20M"),                            \
    CACHE_FLAGS((at) + offsetof(either_options, caches))
/* clang-format on */

/* A NULL `operand` is the newest of either kind here. What is neither is judged by its name and by
 * the flags, so that opening it gives the right message. */
bool either_is_trace(const char *operand, const either_options *options);

/* Exits on wrong usage, such as a flag that does not apply. For a trace, it completes `options`;
 * for a recording, it sets the filter's cost. */
void either_check(either_options *options, bool is_trace, profile_filter *filter,
                  const lookup_options *lookup);

/* The stack costs of an open trace under these options. Free them either way. */
bool either_trace_costs(stack_costs *costs, trace_input *opened, const either_options *options,
                        trace_stack_detail detail, const char *function, failure *why);

/* Adds "cost", its "basis", and "caches". */
void either_add_json(json_t *head, const either_options *options);
