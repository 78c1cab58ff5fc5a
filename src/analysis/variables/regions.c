#include "analysis/variables/regions.h"

#include "base/macros.h"

/* A block of no bytes still has an address, by which it is freed. */
static uint64_t covered_end(const region *each)
{
    return MAX(each->end, each->start + 1);
}

void regions_add(region_list *all, region added)
{
    if (!all->spare.count) {
        if (all->count % REGION_CHUNK == 0)
            array_push(&all->chunks, memory_allocate(REGION_CHUNK, sizeof(region)));
        array_push(&all->spare, REGION_FIRST + all->count++);
    }
    uint32_t number = all->spare.items[--all->spare.count];
    all->unknown_version += added.kind != REGION_BLOCK ||
                            address_map_get(&all->by_address, added.start) == REGION_UNKNOWN;
    added.serial = ++all->last_serial;
    *regions_at(all, number) = added;
    address_map_set(&all->by_address, added.start, covered_end(&added), number);
    if (added.kind != REGION_BLOCK)
        array_push(&all->wide, number);
}

void regions_remove(region_list *all, uint32_t number)
{
    region *removed = regions_at(all, number);
    removed->serial = 0;
    address_map_set(&all->by_address, removed->start, covered_end(removed),
                    removed->kind == REGION_BLOCK ? REGION_ALLOCATORS : REGION_UNKNOWN);
    array_push(&all->spare, number);
    for (size_t i = all->wide.count; removed->kind != REGION_BLOCK && i--;)
        if (all->wide.items[i] == number) {
            all->wide.items[i] = all->wide.items[--all->wide.count];
            break;
        }
}

void regions_mark(region_list *all, uint64_t start, uint64_t end, uint32_t mark)
{
    address_map_set(&all->by_address, start, end, mark);
    all->last_serial++;
    all->unknown_version++;
}

void regions_free(region_list *all)
{
    array_each(chunk, &all->chunks)
        free(*chunk);
    array_free(&all->chunks);
    array_free(&all->spare);
    array_free(&all->wide);
    address_map_free(&all->by_address);
}
