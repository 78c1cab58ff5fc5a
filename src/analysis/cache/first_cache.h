/* A cache that behaves as `cache` does, and is quicker where nearly every touch is a hit, as in the
 * first level. A hit finds its slot in a table of hints and notes the time, with no branch on how
 * recent the line is. The price is a search of the whole set at a miss, and more memory. */
#pragma once

#include "analysis/cache/cache.h"

typedef struct {
    cache_shape shape;
    cache_policy policy;
    unsigned line_bits;
    uint64_t sets, hint_mask, random_state;
    uint64_t *keys,
        *times;          /* For each slot: its line plus 1, or 0, and when it was last touched. */
    uint32_t *next_ways; /* For each set, the way after the one that was filled last in turn. */
    uint32_t *hints;     /* By a line's low bits: the slot where such a line was last seen. */
} first_cache;

first_cache first_cache_new(cache_shape shape, cache_policy policy);
void first_cache_free(first_cache *self);

/* In all three, `now` grows from touch to touch, and lies between 1 and 2^52. */

/* The fast path. If it returns false it has done nothing, and the line may still be there. */
static inline bool first_cache_try(const first_cache *self, uint64_t line, uint64_t now,
                                   uint32_t *slot)
{
    *slot = self->hints[line & self->hint_mask];
    if (__builtin_expect(self->keys[*slot] != line + 1, false))
        return false;
    self->times[*slot] = now;
    return true;
}

cache_result first_cache_search(first_cache *self, uint64_t line, uint64_t now);

static inline cache_result first_cache_touch(first_cache *self, uint64_t line, uint64_t now)
{
    uint32_t slot;
    return first_cache_try(self, line, now, &slot) ? (cache_result){.slot = slot}
                                                   : first_cache_search(self, line, now);
}
