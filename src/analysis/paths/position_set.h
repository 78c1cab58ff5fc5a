/* A set of positions, one bit each. Ranges run from `from` up to, but without, `to`. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/memory.h"

typedef struct {
    uint64_t *words;
} position_set;

static inline position_set position_set_make(uint32_t size)
{
    return (position_set){memory_allocate(size / 64 + 1, sizeof(uint64_t))};
}

static inline void position_set_free(position_set *set)
{
    free(set->words);
}

static inline void position_set_add(position_set *set, uint32_t position)
{
    set->words[position / 64] |= 1ULL << position % 64;
}

static inline void position_set_add_range(position_set *set, uint32_t from, uint32_t to)
{
    while (from < to) {
        uint32_t count = MIN(to - from, 64 - from % 64);
        set->words[from / 64] |= ~0ULL >> (64 - count) << from % 64;
        from += count;
    }
}

static inline uint32_t position_set_scan(const position_set *set, uint32_t from, uint32_t to,
                                         uint64_t flip)
{
    for (; from < to; from = (from | 63) + 1) {
        uint64_t word = (set->words[from / 64] ^ flip) >> from % 64;
        if (word)
            return MIN(to, from + (uint32_t)__builtin_ctzll(word));
    }
    return to;
}

/* The first of the range that is in the set, or `to`. */
static inline uint32_t position_set_next(const position_set *set, uint32_t from, uint32_t to)
{
    return position_set_scan(set, from, to, 0);
}

static inline uint32_t position_set_next_absent(const position_set *set, uint32_t from, uint32_t to)
{
    return position_set_scan(set, from, to, ~0ULL);
}
