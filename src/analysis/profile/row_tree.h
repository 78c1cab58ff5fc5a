/* Arranges the rows of phases or of processes as a tree: each is followed by its children, the
 * costliest first. */
#pragma once

#include "analysis/profile/profile.h"

/* A process's total then includes all that it started. */
void row_tree_arrange(profile *result);
