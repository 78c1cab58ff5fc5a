/* Finds which variables evict which from a cache. An eviction counts only when it causes a miss,
 * because the line is needed again. */
#pragma once

#include "analysis/memory/replay.h"
#include "analysis/memory/simulator.h"

#define EVICTION_LEVEL_NAMES "d1|ll"
typedef enum { EVICTIONS_OF_D1, EVICTIONS_OF_LL } eviction_level;

#define EVICTION_ORDER_NAMES "misses|conflicts"
typedef enum { EVICTIONS_BY_MISSES, EVICTIONS_BY_CONFLICTS } eviction_order;

typedef struct {
    cache_setup caches;
    eviction_level level;
    eviction_order order;
    bool by_field; /* The source must then name fields. */
} eviction_query;

typedef struct {
    const char *name;
    const variables_variable *variable; /* NULL for instructions, which share the last level. */
} eviction_owner;

typedef struct {
    eviction_owner victim;  /* Whose access missed. The filter chooses among these. */
    eviction_owner evictor; /* Whose access had pushed that line out. */
    uint64_t misses, conflicts;
    ARRAY(uint32_t) sets; /* Those of the conflict misses, in order. */
} eviction_pair;

typedef struct {
    eviction_query query;
    /* Data misses by cause. The pairs add up to all but the cold misses. */
    uint64_t causes[CAUSE_CONFLICT + 1];
    ARRAY(eviction_pair) pairs;
} evictions;

/* The result points into what `source` points to. Free it either way. */
bool evictions_find(evictions *result, replay_source *source, const eviction_query *query,
                    failure *why);
void evictions_free(evictions *result);

static inline cache_shape evictions_shape(const eviction_query *query)
{
    return query->level == EVICTIONS_OF_LL ? query->caches.ll : query->caches.d1;
}
