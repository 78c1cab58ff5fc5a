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
        .fills = memory_allocate(cache_shape_sets(shape), sizeof(uint64_t)),
        .hints = memory_allocate(hints, sizeof(uint32_t)),
    };
}

void first_cache_free(first_cache *self)
{
    free(self->keys);
    free(self->times);
    free(self->fills);
    free(self->hints);
}

static uint32_t choose_by_order(first_cache *self, uint64_t set)
{
    uint64_t fills = self->fills[set]++;
    return self->policy == CACHE_FIFO || fills < self->shape.ways
               ? (uint32_t)(fills % self->shape.ways)
               : cache_random_way(&self->random_state, self->shape.ways);
}

cache_result first_cache_search(first_cache *self, uint64_t line, uint64_t now)
{
    uint64_t sets = self->sets, set = sets & (sets - 1) ? line % sets : line & (sets - 1);
    uint64_t ways = self->shape.ways, best = UINT64_MAX;
    uint64_t *keys = self->keys + set * ways, *times = self->times + set * ways;
    /* The line itself ranks first, and then the way that has been idle for longest. */
#pragma GCC unroll 4
    for (uint64_t way = 0; way < ways; way++) {
        uint64_t rank = (times[way] + 1) << CACHE_WAY_BITS & -(uint64_t)(keys[way] != line + 1);
        best = MIN(best, rank | way);
    }
    bool missed = best >= CACHE_MAX_WAYS;
    uint32_t way = missed && self->policy != CACHE_LRU ? choose_by_order(self, set)
                                                       : (uint32_t)best % CACHE_MAX_WAYS;
    cache_result result = {(uint32_t)(set * ways + way), missed, keys[way] - 1};
    keys[way] = line + 1;
    times[way] = now;
    self->hints[line & self->hint_mask] = result.slot;
    return result;
}
