#include "analysis/cache/cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

cache cache_new(cache_shape shape, cache_policy policy)
{
    uint64_t sets = cache_shape_sets(shape);
    return (cache){
        .shape = shape,
        .policy = policy,
        .line_bits = (unsigned)__builtin_ctz(shape.line),
        .sets = sets,
        .set_mask = sets & (sets - 1) ? UINT64_MAX : sets - 1,
        .entries = memory_allocate(shape.size / shape.line, sizeof(uint64_t)),
    };
}

void cache_free(cache *self)
{
    free(self->entries);
}

void cache_flush(cache *self)
{
    memset(self->entries, 0, self->shape.size / self->shape.line * sizeof(uint64_t));
}

uint32_t cache_random_way(uint64_t *state, uint32_t ways)
{
    return (uint32_t)((hash_mix(++*state) >> 32) * ways >> 32);
}

/* Puts a line in the way that `victim` held, or else in the empty way at `position`. */
static cache_result fill(const cache *self, uint64_t *entry, uint64_t number, uint64_t key,
                         uint64_t victim, uint32_t position)
{
    uint32_t way = victim ? victim % CACHE_MAX_WAYS : position;
    *entry = key | way;
    return (cache_result){cache_slot(self, number, way), true, (victim >> CACHE_WAY_BITS) - 1};
}

/* Moves each entry back as it looks, so that one pass serves a hit and a miss. */
static cache_result search_lru(const cache *self, uint64_t number, uint64_t key)
{
    uint64_t *set = self->entries + number * self->shape.ways, moved = set[0];
    uint32_t position = 1;
    for (; position < self->shape.ways && moved; position++) {
        uint64_t entry = set[position];
        set[position] = moved;
        moved = entry;
        if ((entry ^ key) < CACHE_MAX_WAYS) {
            set[0] = entry;
            return (cache_result){.slot = cache_slot(self, number, entry ^ key)};
        }
    }
    return fill(self, set, number, key, moved, position - 1);
}

cache_result cache_search(cache *self, uint64_t line)
{
    uint64_t number = cache_set_of(self, line);
    uint64_t key = (line + 1) << CACHE_WAY_BITS;
    if (self->policy == CACHE_LRU)
        return search_lru(self, number, key);

    uint64_t *set = self->entries + number * self->shape.ways;
    uint32_t ways = self->shape.ways, position = 0;
    for (; position < ways && set[position]; position++)
        if ((set[position] ^ key) < CACHE_MAX_WAYS)
            return (cache_result){.slot = cache_slot(self, number, set[position] ^ key)};
    if (self->policy == CACHE_FIFO)
        return search_lru(self, number, key);
    if (position == ways)
        position = cache_random_way(&self->random_state, ways);
    return fill(self, &set[position], number, key, set[position], position);
}
