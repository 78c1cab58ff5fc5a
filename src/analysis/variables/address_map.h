/* Maps addresses to small numbers, in constant time however many ranges there are. It is a radix
 * tree in which an entry at any level may stand for all that is under it. Its resolution is 8
 * bytes. */
#pragma once

#include <stdint.h>

#include "base/array.h"

enum { ADDRESS_MAP_GRAIN_BITS = 3, ADDRESS_MAP_NODE_BITS = 9, ADDRESS_MAP_TOP_SHIFT = 39 };
#define ADDRESS_MAP_IS_NODE (1U << 31)
#define ADDRESS_MAP_END (1ULL << 48)

typedef struct {
    uint32_t entries[1 << ADDRESS_MAP_NODE_BITS];
} address_node;

/* A zeroed map gives 0 for every address. */
typedef struct {
    uint32_t root;
    ARRAY(address_node) nodes;
    ARRAY(uint32_t) spare_nodes;
} address_map;

/* Maps every 8-byte unit that [start, end) touches to `value`, which must be below
 * ADDRESS_MAP_IS_NODE. */
void address_map_set(address_map *all, uint64_t start, uint64_t end, uint32_t value);

static inline uint32_t address_map_get(const address_map *all, uint64_t address)
{
    uint32_t entry = address < ADDRESS_MAP_END ? all->root : 0;
    for (unsigned shift = ADDRESS_MAP_TOP_SHIFT; entry & ADDRESS_MAP_IS_NODE;
         shift -= ADDRESS_MAP_NODE_BITS)
        entry = all->nodes.items[entry - ADDRESS_MAP_IS_NODE]
                    .entries[address >> shift & ((1 << ADDRESS_MAP_NODE_BITS) - 1)];
    return entry;
}

void address_map_free(address_map *all);
