/* Gives the cache lines of an address space dense numbers, so that data about each can be kept in
 * an array. Lines are numbered in groups of LINE_GROUP neighbours, so one hash lookup serves many.
 * A zeroed index is empty and ready. */
#pragma once

#include "base/map.h"

enum { LINE_GROUP = 64, LINE_RECENT_GROUPS = 4096 };

typedef struct {
    uint32_t count; /* Every number so far is below it. */
    map groups;
    struct {
        uint64_t key; /* The group plus 1. */
        uint32_t first;
    } recent[LINE_RECENT_GROUPS];
} line_index;

static inline uint32_t line_index_number(line_index *index, uint64_t line)
{
    uint64_t key = line / LINE_GROUP + 1;
    typeof(*index->recent) *recent = &index->recent[key % LINE_RECENT_GROUPS];
    if (recent->key != key) {
        *recent = (typeof(*recent)){key, map_intern(&index->groups, 0, key, index->count)};
        index->count += recent->first == index->count ? LINE_GROUP : 0;
    }
    return recent->first + line % LINE_GROUP;
}

/* The same, but gives MAP_ABSENT for a line whose neighbours have no numbers yet. */
static inline uint32_t line_index_find(const line_index *index, uint64_t line)
{
    uint32_t first = map_get(&index->groups, 0, line / LINE_GROUP + 1);
    return first == MAP_ABSENT ? first : first + line % LINE_GROUP;
}

/* The same with no search, so it is right only for a line whose neighbours were met lately. */
static inline uint32_t line_index_guess(const line_index *index, uint64_t line)
{
    return index->recent[(line / LINE_GROUP + 1) % LINE_RECENT_GROUPS].first + line % LINE_GROUP;
}

static inline void line_index_free(line_index *index)
{
    map_free(&index->groups);
}
