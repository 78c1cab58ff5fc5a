#include "cli/paths/hot_flags.h"

#include "cli/common/message.h"

void hot_flags_check(const hot_query *query)
{
    if (!query->max_length || query->min_length > query->max_length)
        usage_error("no path is that short: raise --max-length");
}

path_list hot_flags_search(paths_input *opened, hot_query query)
{
    query.progress = paths_input_progress(opened, "finding paths");
    path_list found = hot_find(&opened->run, &query);
    progress_clear(&opened->line);
    return found;
}
