/* Makes one side of a comparison from a recording. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/profile/profile.h"

/* Whether two recordings measure the same thing. */
bool sampled_side_is_comparable(const recording *old, const recording *new);

/* Whether a sampled binary has changed or gone, so that only its symbol table's names are left. */
bool sampled_side_lacks_binary(code_names *names);

/* The rows of a profile by function or phase. Code without names that `other` does not have in the
 * same build becomes one row. The result points into `names`; release its rows either way. */
bool sampled_side_make(diff_side *side, code_names *names, const profile_query *query,
                       const recording *other, failure *why);
