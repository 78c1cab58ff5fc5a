/* The thresholds of a hot path, for the commands that look for them. */
#pragma once

#include "cli/paths/front_end.h"

/* Rows for a table of flags. `at` is the offset of a hot_query that starts as HOT_USUAL. */
/* clang-format off */
#define HOT_FLAG(at, name, type, field, value_name, meaning)                                       \
    {name, 0, type, (at) + offsetof(hot_query, field), value_name, meaning}
#define HOT_FLAGS(at)                                                                              \
    HOT_FLAG(at, "min-coverage", FLAG_SHARE, min_coverage, "PERCENT",                              \
             "only paths that cover this much of the run (default: 1%)"),                          \
    HOT_FLAG(at, "min-local-coverage", FLAG_SHARE, min_local_coverage, "PERCENT",                  \
             "only those of which one occurrence covers this much"),                               \
    HOT_FLAG(at, "max-reuse-distance", FLAG_COUNT, max_reuse_distance, "N",                        \
             "only those that come again within so many steps, on average"),                       \
    HOT_FLAG(at, "min-length", FLAG_COUNT, min_length, "N",                                        \
             "only those of at least so many steps"),                                              \
    HOT_FLAG(at, "max-length", FLAG_COUNT, max_length, "N",                                        \
             "and of at most so many (default: 100k)")
/* clang-format on */

/* Exits on wrong usage. */
void hot_flags_check(const hot_query *query);

/* hot_find(), with a progress line. */
path_list hot_flags_search(paths_input *opened, hot_query query);
