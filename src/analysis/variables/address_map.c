#include "analysis/variables/address_map.h"

#include "base/macros.h"

enum { ENTRY_COUNT = 1 << ADDRESS_MAP_NODE_BITS };

static uint32_t *entries_of(const address_map *all, uint32_t node)
{
    return all->nodes.items[node - ADDRESS_MAP_IS_NODE].entries;
}

static uint32_t split(address_map *all, uint32_t value)
{
    if (!all->spare_nodes.count) {
        array_push(&all->spare_nodes, ADDRESS_MAP_IS_NODE + all->nodes.count);
        array_push(&all->nodes, (address_node){0});
    }
    uint32_t node = all->spare_nodes.items[--all->spare_nodes.count];
    for (unsigned i = 0; i < ENTRY_COUNT; i++)
        entries_of(all, node)[i] = value;
    return node;
}

static void release(address_map *all, uint32_t entry)
{
    if (!(entry & ADDRESS_MAP_IS_NODE))
        return;
    for (unsigned i = 0; i < ENTRY_COUNT; i++)
        release(all, entries_of(all, entry)[i]);
    array_push(&all->spare_nodes, entry);
}

/* Gives what replaces an entry, under each of whose children lie 2^shift bytes. `first` and `last`
 * count from the entry's start. */
static uint32_t set(address_map *all, uint32_t entry, unsigned shift, uint64_t first, uint64_t last,
                    uint32_t value)
{
    uint64_t child_last = (1ULL << shift) - 1;
    if (entry == value || (!first && last == ((uint64_t)ENTRY_COUNT << shift) - 1)) {
        release(all, entry);
        return value;
    }
    uint32_t node = entry & ADDRESS_MAP_IS_NODE ? entry : split(all, entry);
    for (uint64_t i = first >> shift; i <= last >> shift; i++) {
        uint64_t start = i << shift;
        uint32_t child = shift == ADDRESS_MAP_GRAIN_BITS
                             ? value
                             : set(all, entries_of(all, node)[i], shift - ADDRESS_MAP_NODE_BITS,
                                   MAX(first, start) - start, MIN(last - start, child_last), value);
        entries_of(all, node)[i] = child;
    }
    return node;
}

void address_map_set(address_map *all, uint64_t start, uint64_t end, uint32_t value)
{
    const uint64_t grain_last = (1 << ADDRESS_MAP_GRAIN_BITS) - 1;
    end = MIN(end, ADDRESS_MAP_END);
    if (start < end)
        all->root = set(all, all->root, ADDRESS_MAP_TOP_SHIFT, start & ~grain_last,
                        (end - 1) | grain_last, value);
}

void address_map_free(address_map *all)
{
    array_free(&all->nodes);
    array_free(&all->spare_nodes);
}
