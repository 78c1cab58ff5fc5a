/* The thresholds of a hot path, for the commands that look for them. */
#pragma once

#include "cli/paths/front_end.h"

/* Start from a zeroed one. */
typedef struct {
    const char *min_coverage, *min_local_coverage, *max_reuse_distance, *min_length, *max_length;
} hot_options;

/* Rows for a table of flags. `at` is the offset of a hot_options. */
/* clang-format off */
#define HOT_FLAG(at, name, field, value_name, meaning)                                             \
    {name, 0, FLAG_TEXT, (at) + offsetof(hot_options, field), value_name, meaning}
#define HOT_FLAGS(at)                                                                              \
    HOT_FLAG(at, "min-coverage", min_coverage, "PERCENT",                                          \
             "only paths that cover this much of the run (default: 1%)"),                          \
    HOT_FLAG(at, "min-local-coverage", min_local_coverage, "PERCENT",                              \
             "only those of which one occurrence covers this much"),                               \
    HOT_FLAG(at, "max-reuse-distance", max_reuse_distance, "N",                                    \
             "only those that come again within so many steps, on average"),                       \
    HOT_FLAG(at, "min-length", min_length, "N", "only those of at least so many steps"),           \
    HOT_FLAG(at, "max-length", max_length, "N", "and of at most so many (default: 100k)")
/* clang-format on */

/* Sets `query`, with no limit. A failure is wrong usage. */
bool hot_flags_read(const hot_options *options, hot_query *query, failure *why);

/* hot_find(), with a progress line. */
path_list hot_flags_search(paths_input *opened, hot_query query);
