/* A tree of calls between things that the caller has numbered: functions, lines or modules.
 * Nothing here recurses, so any depth is safe. */
#pragma once

#include "analysis/profile/profile.h"
#include "base/map.h"

/* Node 0 is the root, which stands for nothing. A parent comes before its children. */
typedef struct {
    uint32_t parent, key;
    uint32_t first_child, next_sibling; /* Or 0. Set by call_tree_link(). */
    uint32_t first_added; /* A child, or 0. Most nodes have one, so the map has only the others. */
    bool inlined;         /* It was an inlined call every time that it was added. */
    profile_cost self, total;
} call_node;

typedef struct {
    ARRAY(call_node) nodes;
    map children;
} call_tree;

call_tree call_tree_new(void);
void call_tree_free(call_tree *tree);

/* The child of `parent` with this key, which is added if need be. */
uint32_t call_tree_child(call_tree *tree, uint32_t parent, uint32_t key, bool inlined);

/* Sets each node's total from the `self` costs. */
void call_tree_add_up(call_tree *tree);

/* The tree of callers: its outermost nodes are where `tree` has `self` costs, and it has totals.
 * Nodes below `min_cost` get no children. */
call_tree call_tree_invert(const call_tree *tree, double min_cost);

/* Links each node's children, largest first, and leaves out those below `min_cost`. */
void call_tree_link(call_tree *tree, double min_cost);

/* Links them all, in the order that they were added. */
void call_tree_link_unsorted(call_tree *tree);

/* Walks the linked nodes, parents first: start from node 0, and stop on coming back to it. Gives
 * the next node, and sets `left` to how many nodes were finished on the way, from `node` up. */
uint32_t call_tree_next(const call_tree *tree, uint32_t node, uint32_t *left);
