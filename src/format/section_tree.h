/* Finds hot code by splitting address ranges as samples land in them.
 *
 * A tree is one block with no pointers, so it can live in a file. Roots are keyed by module and
 * ELF address. A section that splits keeps the hits it had; they are shared among its children on
 * reading. Everything here is async-signal-safe and lock-free. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

enum { SECTION_ROOTS = 1024 };

typedef struct {
    _Atomic uint64_t hits;
    _Atomic uint64_t cost, system_cost;
    _Atomic uint64_t returns;
    _Atomic uint32_t above_max; /* The highest offset hit, plus one; 0 before any. */
    _Atomic uint32_t below_min; /* The lowest offset hit, inverted; 0 before any. */
    _Atomic uint32_t children;  /* The index of the first, or 0. */
    uint32_t padding;
} section_node;

typedef struct {
    section_shape shape;
    uint32_t capacity; /* Of `nodes`. */
    uint32_t padding;

    _Atomic uint32_t used; /* Node 0 stands for "none", and takes the hits that find no root. */
    uint32_t more_padding;
    /* An open-addressed table of (module << 48 | address >> root_bits) + 1, and each one's node. */
    _Atomic uint64_t root_keys[SECTION_ROOTS];
    _Atomic uint32_t root_nodes[SECTION_ROOTS];
    section_node nodes[];
} section_tree;

/* A leaf, with its share of its ancestors' counts. */
typedef struct {
    uint32_t module;
    uint32_t node; /* Its index, below the tree's capacity. */
    uint64_t start, size;
    uint64_t min, max; /* The lowest and highest address known to have been hit. */
    double hits, cost, system_cost, returns;
    bool estimated; /* Some of the counts are an ancestor's. */
} section;

bool section_shape_is_valid(section_shape shape);

/* The bytes that a tree of `capacity` nodes needs. */
size_t section_tree_size(uint32_t capacity);

/* `tree` must be zeroed. Threads may race to call it with the same values, and use the tree as soon
 * as their own call returns. */
void section_tree_init(section_tree *tree, section_shape shape, uint32_t capacity);

/* Counts one sample. When the pool is empty the hit stays on the deepest existing node, and when
 * no root can be had, on node 0, so no sample is lost. */
void section_tree_hit(section_tree *tree, uint32_t module, uint64_t address, uint64_t cost,
                      bool in_kernel);

/* Counts a return address. These split sections as samples do, and add nothing to the cost. */
void section_tree_hit_return(section_tree *tree, uint32_t module, uint64_t address);

/* The index of the leaf that holds an address, or 0. */
uint32_t section_tree_find(const section_tree *tree, uint32_t module, uint64_t address);

/* Whether `size` bytes from a file hold a tree that is safe to visit. */
bool section_tree_is_valid(const section_tree *tree, size_t size);

/* Calls `visit` for each leaf that has counts; together they add up to the tree's. An ancestor's
 * counts go to the children between its lowest and highest hit, in proportion to their own. While
 * no child has any, the ancestor is the leaf. Hits that found no root come as a section of size 0.
 */
typedef void section_visitor(const section *leaf, void *context);
void section_tree_visit(const section_tree *tree, section_visitor *visit, void *context);
