/* The shapes of simulated caches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/failure.h"

enum { CACHE_WAY_BITS = 12, CACHE_MAX_WAYS = 1 << CACHE_WAY_BITS };
enum { CACHE_MIN_LINE = 8, CACHE_MAX_LINE = 4096, CACHE_MAX_LINES = 1 << 26 };

/* The size is a whole number of sets, and the line a power of two. */
typedef struct {
    uint64_t size;
    uint32_t ways, line;
} cache_shape;

#define CACHE_POLICY_NAMES "lru|fifo|random"
typedef enum { CACHE_LRU, CACHE_FIFO, CACHE_RANDOM } cache_policy;

const char *cache_policy_name(cache_policy policy);

/* The last level sees what misses in either of the first two. */
typedef struct {
    cache_shape i1, d1, ll;
    cache_policy policy;
} cache_setup;

static inline uint64_t cache_shape_sets(cache_shape shape)
{
    return shape.size / shape.line / shape.ways;
}

/* "32K,8,64". A failure says what is wrong with it, and leaves naming it to the caller. */
bool cache_shape_parse(const char *typed, cache_shape *shape, failure *why);
const char *cache_shape_text(arena *memory, cache_shape shape);

/* Reads this machine's cache shapes. Returns false if some are unknown, and uses common ones for
 * those. */
bool cache_setup_of_machine(cache_setup *setup);
