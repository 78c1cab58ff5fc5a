/* Numbers for property tests. A seed always gives the same sequence. */
#pragma once

#include "base/hash.h"

static inline uint64_t random_next(uint64_t *state)
{
    return hash_mix(*state += 0x9e3779b97f4a7c15);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return random_next(state) % limit;
}
