/* Finds each row's least, mean and greatest cost over the chosen ranks, which is its spread. */
#pragma once

#include "analysis/profile/builder.h"

/* A view, as a tree in which each sample falls on a node. Node 0 is the root. */
typedef struct {
    uint32_t parent; /* It comes first. */
    uint32_t row;    /* Or RECORDING_NONE. */
    bool is_nested;  /* In another node of its row, whose total has this one's. */
} spread_node;

typedef struct {
    ARRAY(spread_node) nodes;
    const uint32_t *node_of_stack; /* Or NULL, where a sample's phase is its node. */
    uint32_t unsampled_nodes; /* The first of one for each kind; or 0, for the root to take all. */
} spread_tree;

/* Gives each row its `spreads`, but for `wall`. Its work follows the samples, not rows times ranks.
 */
void spread_costs(builder *build, const spread_tree *tree);

/* Sets `wall` for the rows that are the recording's phases, in their order, after the above. */
void spread_phase_walls(builder *build);
