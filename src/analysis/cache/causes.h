/* Classifies a cache's misses as cold, capacity or conflict, by simulating a fully associative LRU
 * cache of the same size beside it. */
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/cache/line_index.h"
#include "base/array.h"

typedef enum {
    CAUSE_NONE,     /* It hit. */
    CAUSE_COLD,     /* The line was never used before. */
    CAUSE_CAPACITY, /* The fully associative cache misses too. */
    CAUSE_CONFLICT, /* The fully associative cache hits. */
} miss_cause;

/* The fully associative cache is a circular doubly linked list, whose sentinel CAUSES_RING comes
 * before the newest line. For a line outside the list, `newer` is 0 and `older` says whether it was
 * ever in it. */
typedef struct {
    uint32_t newer, older;
} cause_node;

enum { CAUSES_RING = 1 };

typedef struct {
    ARRAY(cause_node) nodes;
    uint32_t *slot_nodes; /* For each slot of the real cache. */
    uint64_t room;
    line_index lines;
} miss_causes;

miss_causes *causes_new(cache_shape shape);
void causes_free(miss_causes *causes);

/* Call this or causes_note_hit() for every touch of the real cache. */
miss_cause causes_of_miss(miss_causes *causes, uint64_t line, uint32_t slot);

/* Drops the oldest line if the ring is full. */
void causes_make_room(miss_causes *causes);

static inline void causes_unlink(cause_node *nodes, cause_node node)
{
    nodes[node.newer].older = node.older;
    nodes[node.older].newer = node.newer;
}

static inline void causes_note_hit(miss_causes *causes, uint32_t slot)
{
    cause_node *nodes = causes->nodes.items;
    uint32_t number = causes->slot_nodes[slot];
    if (nodes[number].newer)
        causes_unlink(nodes, nodes[number]);
    else
        causes_make_room(causes);
    uint32_t newest = nodes[CAUSES_RING].older;
    nodes[number] = (cause_node){CAUSES_RING, newest};
    nodes[newest].newer = nodes[CAUSES_RING].older = number;
}
