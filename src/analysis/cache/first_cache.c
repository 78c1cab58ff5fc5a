#include "analysis/cache/first_cache.h"

#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"

/* With so many hints for each line, few lines that are in use share one. The limit bounds their
 * memory for a cache of any size. */
enum { HINTS_PER_LINE = 8, MAX_HINTS = 1 << 22 };

first_cache first_cache_new(cache_shape shape, cache_policy policy)
{
    uint64_t lines = shape.size / shape.line, hints = 1;
    while (hints < MIN(HINTS_PER_LINE * lines, MAX_HINTS))
        hints *= 2;
    return (first_cache){
        .shape = shape,
        .policy = policy,
        .line_bits = (unsigned)__builtin_ctz(shape.line),
        .sets = cache_shape_sets(shape),
        .hint_mask = hints - 1,
        .keys = memory_allocate(lines, sizeof(uint64_t)),
        .times = memory_allocate(lines, sizeof(uint64_t)),
        .next_ways = memory_allocate(cache_shape_sets(shape), sizeof(uint32_t)),
        .hints = memory_allocate(hints, sizeof(uint32_t)),
    };
}

void first_cache_free(first_cache *self)
{
    free(self->keys);
    free(self->times);
    free(self->next_ways);
    free(self->hints);
}

static uint32_t choose_by_order(first_cache *self, uint64_t set)
{
    uint32_t *next = &self->next_ways[set], ways = self->shape.ways;
    if (*next < ways)
        return (*next)++;
    if (self->policy == CACHE_RANDOM)
        return cache_random_way(&self->random_state, ways);
    *next = 1;
    return 0;
}

static uint32_t least_recent_way(const uint64_t *times, uint32_t ways)
{
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (uint64_t way = 0; way < ways; way++)
        least = MIN(least, times[way] * CACHE_MAX_WAYS + way);
    return least % CACHE_MAX_WAYS;
}

cache_result first_cache_search(first_cache *self, uint64_t line, uint64_t now)
{
    uint64_t sets = self->sets, set = sets & (sets - 1) ? line % sets : line & (sets - 1);
    uint32_t ways = self->shape.ways, way = 0;
    uint64_t *keys = self->keys + set * ways, *times = self->times + set * ways;
#pragma GCC unroll 4
    for (; way < ways; way++)
        if (keys[way] == line + 1)
            break;
    bool missed = way == ways;
    if (missed)
        way =
            self->policy == CACHE_LRU ? least_recent_way(times, ways) : choose_by_order(self, set);
    cache_result result = {(uint32_t)(set * ways + way), missed, keys[way] - 1};
    keys[way] = line + 1;
    times[way] = now;
    self->hints[line & self->hint_mask] = result.slot;
    return result;
}
