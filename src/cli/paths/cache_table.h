/* Prints what an adaptive cache saves, for each hot path and in all. */
#pragma once

#include "analysis/paths/trace/adaptive.h"
#include "cli/common/output_flags.h"
#include "cli/paths/front_end.h"

void cache_table_print(const paths_input *opened, const path_list *hot, const adaptive_study *study,
                       const output_options *output);
