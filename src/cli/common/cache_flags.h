/* The flags that shape simulated caches. */
#pragma once

#include "analysis/cache/shape.h"
#include "cli/common/flags.h"

typedef struct {
    const char *i1, *d1, *ll;
    unsigned policy;
} cache_options;

/* Rows for a table of flags. `at` is the offset of a zeroed cache_options. */
/* clang-format off */
#define CACHE_FLAGS(at)                                                                            \
    {"i1", 0, FLAG_TEXT, (at) + offsetof(cache_options, i1), "SIZE,WAYS,LINE",                     \
     "the instruction cache (default: this machine's)"},                                           \
    {"d1", 0, FLAG_TEXT, (at) + offsetof(cache_options, d1), "SIZE,WAYS,LINE",                     \
     "the data cache, such as 32K,8,64"},                                                          \
    {"ll", 0, FLAG_TEXT, (at) + offsetof(cache_options, ll), "SIZE,WAYS,LINE",                     \
     "the last-level cache"},                                                                      \
    {"policy", 0, FLAG_CHOICE, (at) + offsetof(cache_options, policy), CACHE_POLICY_NAMES,         \
     "which line a cache evicts (default: lru)"}
/* clang-format on */

/* Returns the caches to simulate, with this machine's for any flag not given. Exits on wrong
 * usage. */
cache_setup cache_flags_read(const cache_options *options);

/* Reads the value of one such flag into `shape`, unless `typed` is NULL. Exits on wrong usage. */
void cache_flags_read_shape(const char *name, const char *typed, cache_shape *shape);

/* For commands that need no more than the size of a line: a uint64_t at `at`, first NOT_GIVEN. */
/* clang-format off */
#define LINE_FLAG(at)                                                                              \
    {"line", 0, FLAG_COUNT, at, "BYTES", "the size of a cache line (default: this machine's)"}
/* clang-format on */

/* Gives that size, or this machine's if it was not given. Exits on wrong usage. */
uint32_t cache_flags_read_line(uint64_t line, unsigned largest);

/* "I1 32K,8,64, D1 32K,8,64, LL 8M,16,64, lru" */
const char *cache_flags_describe(arena *memory, const cache_setup *setup);

/* {"i1": {"size", "ways", "line"}, "d1", "ll", "policy"} */
struct json_t *cache_flags_json(const cache_setup *setup);
