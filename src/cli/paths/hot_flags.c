#include "cli/paths/hot_flags.h"

#include "base/units.h"
#include "cli/common/percent_flag.h"

static bool read_count(const char *name, const char *typed, uint64_t *count, failure *why)
{
    return !typed || units_parse_count(typed, count) ||
           fail(why, "--%s cannot be '%s': give a number of steps", name, typed);
}

bool hot_flags_read(const hot_options *options, hot_query *query, failure *why)
{
    *query = HOT_USUAL;
    return percent_flag_read("min-coverage", options->min_coverage, PERCENT_OF_WHOLE,
                             &query->min_coverage, why) &&
           percent_flag_read("min-local-coverage", options->min_local_coverage, PERCENT_OF_WHOLE,
                             &query->min_local_coverage, why) &&
           read_count("max-reuse-distance", options->max_reuse_distance, &query->max_reuse_distance,
                      why) &&
           read_count("min-length", options->min_length, &query->min_length, why) &&
           read_count("max-length", options->max_length, &query->max_length, why) &&
           ((query->max_length && query->min_length <= query->max_length) ||
            fail(why, "no path is that short: raise --max-length"));
}

path_list hot_flags_search(paths_input *opened, hot_query query)
{
    query.progress = paths_input_progress(opened, "finding paths");
    path_list found = hot_find(&opened->run, &query);
    progress_clear(&opened->line);
    return found;
}
