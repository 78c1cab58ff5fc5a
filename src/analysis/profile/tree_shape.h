/* Makes a tree of functions easier to read. The explorer's model/shape.js does the same. */
#pragma once

#include "analysis/profile/call_tree.h"

/* Reshapes a tree whose keys are the rows of `functions`, as the query asks. Its totals must have
 * been added up. Gives each old node's new one, or 0 for one that is gone; free that. */
uint32_t *tree_shape_apply(call_tree *tree, const profile *functions, const profile_query *query);
