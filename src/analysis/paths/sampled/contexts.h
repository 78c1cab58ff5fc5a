/* Divides the tree of calling contexts into stages whose order sampling can show. Whole stacks
 * change from each sample to the next, and the root never does. Stages lie in between: they are the
 * outermost calls that the program leaves and returns to. A context is split into its callees only
 * if they last long enough for one sample to predict the next. */
#pragma once

#include "analysis/paths/sampled/context_tree.h"

/* Replaces each leaf with its stage, which is the context itself or one around it. CONTEXT_BREAK
 * stands between threads and in gaps. */
void contexts_cut(context_tree *tree, uint32_t *leaves, size_t count);
