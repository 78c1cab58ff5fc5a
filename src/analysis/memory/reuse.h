/* Reuse distances and lifetimes of a trace's data. Distances are in lines, within each process. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"

/* Distances below 32 have a bucket each, and then each power of two has 16. */
enum { REUSE_BUCKETS = 464, REUSE_EXACT_BELOW = 32 };
uint64_t reuse_bucket_start(unsigned bucket);

typedef struct {
    const variables_variable *variable; /* Both are NULL in the totals. */
    const variables_field *field;       /* NULL in a row of a whole variable. */
    uint64_t accesses;
    uint64_t cold; /* Accesses that were the first to a line. They are in no bucket. */
    uint64_t buckets[REUSE_BUCKETS];
    double distance_sum;

    /* In instructions. With several processes, from the one that uses it for longest. */
    uint64_t first_use, last_use;
    uint64_t freed_blocks;
    double block_life_sum; /* From allocation to release. */
} reuse_row;

typedef struct {
    uint32_t line; /* Bytes. */
    reuse_row totals;
    ARRAY(reuse_row *) rows; /* Most accesses first. */
} reuse_profile;

/* The source needs `data`. Free the result either way. */
bool reuse_build(reuse_profile *result, replay_source *source, uint32_t line, bool by_field,
                 failure *why);
void reuse_free(reuse_profile *result);

/* How many accesses miss a fully associative LRU cache of so many lines. It is exact where that is
 * a bucket's start, as every power of two is. */
uint64_t reuse_misses(const reuse_row *row, uint64_t lines);

/* The start of the bucket that holds this quantile of the distances, or NAN if there are none. */
double reuse_quantile(const reuse_row *row, double share);
