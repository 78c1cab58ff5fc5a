#include "analysis/memory/layout/heap_zones.h"

#include "base/order.h"

enum { GRAIN = 1 << ADDRESS_MAP_GRAIN_BITS };

static int compare_addresses(const void *left, const void *right)
{
    const data_instance *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(a->variable, b->variable);
}

heap_zones heap_zones_new(const data_instance *blocks, size_t count)
{
    heap_zones zones = {.count = 1};
    ARRAY(uint64_t) edges = {0};
    for (const data_instance *block = blocks; count--; block++) {
        if (!block->size || block->size >= SMALL_BLOCK || block->address < BLOCK_HEADER ||
            block->address >= ADDRESS_MAP_END - SMALL_BLOCK)
            continue;
        array_push(&zones.blocks, *block);
        array_push(&edges, (block->address - BLOCK_HEADER) / GRAIN * GRAIN);
        array_push(&edges, roundup(block->address + block->size, GRAIN));
    }
    array_sort(&zones.blocks, compare_addresses);
    array_sort(&edges, order_uint64);
    for (size_t i = 1; i < edges.count; i++)
        if (edges.items[i] - edges.items[i - 1] - 1 < LONGEST_GAP)
            address_map_set(&zones.numbers, edges.items[i - 1], edges.items[i], zones.count++);
    array_free(&edges);
    return zones;
}

void heap_zones_free(heap_zones *zones)
{
    array_free(&zones->blocks);
    address_map_free(&zones->numbers);
}
