/* The profile of CPU time by data. */
#pragma once

#include "analysis/profile/profile.h"

/* As profile_build(), for VIEW_DATA. A row's `calls` are the functions that spent its time, and its
 * `function` is the first of them. `directory` is the recording's. */
bool data_view_build(profile *result, code_names *names, const char *directory,
                     const profile_query *query, failure *why);
