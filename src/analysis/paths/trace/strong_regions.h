/* Finds the strong regions and the loops of a control-flow graph. Two nodes share a strong region
 * when every whole run of their function passes them equally often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef struct {
    uint32_t from, to;
} region_edge;

typedef struct {
    bool is_entry; /* Control comes here from outside the graph. */
    bool is_exit;  /* It leaves from here, as it also does from a node with no edge out. */

    /* What strong_regions_find() adds. */
    uint32_t head;   /* The first node of its region, which dominates the others. */
    uint32_t size;   /* In a head: the nodes of its region. */
    bool heads_loop; /* Every cycle has such a node, in an irreducible graph too. */
} region_node;

typedef struct {
    ARRAY(region_node) nodes;
    ARRAY(region_edge) edges;
} region_graph;

/* In linear time, but for sorting the edges. A node that no entry leads to becomes an entry. */
void strong_regions_find(region_graph *graph);
