/* One set-associative cache. It allocates on reads and writes alike, and does not prefetch.
 * A line is an address divided by the line size. */
#pragma once

#include "analysis/cache/shape.h"
#include "base/macros.h"

#define CACHE_NO_LINE UINT64_MAX

typedef struct {
    cache_shape shape;
    cache_policy policy;
    unsigned line_bits;
    uint64_t sets, set_mask; /* The mask is UINT64_MAX where the sets are no power of two. */
    uint64_t random_state;
    /* Each set's entries, the next victim last: the line plus 1, and below it the way that holds
     * it. An empty entry is 0. */
    uint64_t *entries;
} cache;

typedef struct {
    uint32_t slot; /* Below size / line. It stays the same while the line is in the cache. */
    bool missed;
    uint64_t evicted; /* After a miss: the line that made room, or CACHE_NO_LINE. */
} cache_result;

cache cache_new(cache_shape shape, cache_policy policy);
void cache_free(cache *self);
void cache_flush(cache *self);

static inline uint64_t cache_set_of(const cache *self, uint64_t line)
{
    return __builtin_expect(self->set_mask != UINT64_MAX, 1) ? line & self->set_mask
                                                             : line % self->sets;
}

/* Slots are numbered way by way, so that those in use lie together while the cache is not full. */
static inline uint32_t cache_slot(const cache *self, uint64_t set, uint64_t way)
{
    return (uint32_t)(way * self->sets + set);
}

/* Whether the line is at the front of its set, so that touching it would change nothing. This is
 * the fast path. */
static inline bool cache_find_first(const cache *self, uint64_t line, uint32_t *slot)
{
    uint64_t set = cache_set_of(self, line);
    uint64_t way = self->entries[set * self->shape.ways] ^ (line + 1) << CACHE_WAY_BITS;
    *slot = cache_slot(self, set, way);
    return way < CACHE_MAX_WAYS;
}

/* Asks the host for the memory that touching this line will soon need. */
static PREFETCHING void cache_prefetch(const cache *self, uint64_t line)
{
    __builtin_prefetch(&self->entries[cache_set_of(self, line) * self->shape.ways]);
}

/* The way that the policy `random` evicts next. */
uint32_t cache_random_way(uint64_t *state, uint32_t ways);

/* The slow path of cache_touch(). */
cache_result cache_search(cache *self, uint64_t line);

static inline cache_result cache_touch(cache *self, uint64_t line)
{
    uint32_t slot;
    return cache_find_first(self, line, &slot) ? (cache_result){.slot = slot}
                                               : cache_search(self, line);
}
