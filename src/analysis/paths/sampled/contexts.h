/* Divides the tree of calling contexts into stages whose order sampling can show. Whole stacks
 * change from each sample to the next, and the root never does. Stages lie in between: they are the
 * outermost calls that the program leaves and returns to. A context is split into its callees only
 * if they last long enough for one sample to predict the next. */
#pragma once

#include "analysis/profile/code_names.h"

#define CONTEXT_BREAK 0U

typedef struct {
    const symbols_function *function;
    uint32_t caller;    /* A context, or 0. */
    bool is_self;       /* The caller's own code, with the caller's function. */
    bool is_in_a_cycle; /* It is split, though the program leaves it and comes back. */
} calling_context;

typedef struct {
    ARRAY(calling_context) contexts; /* The first is the root, which has no function. */
} context_tree;

/* Replaces each stack with its stage, which is an index of the tree's contexts. RECORDING_NONE
 * stands between threads and in gaps, and becomes CONTEXT_BREAK. With `innermost`, the stage is
 * just the function that was running. */
context_tree contexts_cut(code_names *names, uint32_t *stacks, size_t count, bool innermost);
