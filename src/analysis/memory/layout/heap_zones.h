/* Divides the heap into zones at the edges of the small blocks that may change. When such a block
 * grows or shrinks, all that follows it moves: other blocks, and the allocator's records between
 * them. Each zone then moves as one. */
#pragma once

#include "analysis/variables/address_map.h"

/* An instance of a variable. All heap blocks that it ever has at one address are one. */
typedef struct {
    uint64_t address, size;
    uint32_t variable;
    uint32_t earlier; /* How many instances the variable had before. */
} data_instance;

typedef ARRAY(data_instance) instance_list;

/* malloc packs smaller blocks side by side, so they share lines. */
enum { SMALL_BLOCK = 4096 };

/* Small blocks that are further apart than this do not push each other. */
enum { LONGEST_GAP = 64 << 10 };

/* What malloc keeps just before a block. */
enum { BLOCK_HEADER = 8 };

typedef struct {
    instance_list blocks; /* The small ones, by address. */
    address_map numbers;
    uint32_t
        count; /* Zones are numbered by address from 1. Zone 0 is all that no block can move. */
} heap_zones;

/* Takes the small ones of some heap blocks. */
heap_zones heap_zones_new(const data_instance *blocks, size_t count);
void heap_zones_free(heap_zones *zones);

static inline uint32_t heap_zone_of(const heap_zones *zones, uint64_t address)
{
    return address_map_get(&zones->numbers, address);
}
