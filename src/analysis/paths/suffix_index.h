/* A suffix array, and where a pattern occurs in it. */
#pragma once

#include "analysis/paths/sequence.h"
#include "analysis/paths/suffix_array.h"

typedef struct {
    const uint32_t *text; /* It ends with SEQUENCE_BREAK. */
    uint32_t length;
    uint32_t *suffixes;
} suffix_index;

/* Entries of `suffixes`, which are the occurrences of what they all start with. */
typedef struct {
    uint32_t first, count;
} suffix_range;

/* The pattern must not hold a break. */
suffix_range suffix_index_find(const suffix_index *index, const uint32_t *pattern, uint32_t length);

/* Writes the range's positions in rising order. */
void suffix_index_positions(const suffix_index *index, suffix_range range, uint32_t *positions);

/* How many symbols two suffixes share, up to `limit` or a break, given that they share `same`. */
static inline uint32_t suffix_match(const uint32_t *a, const uint32_t *b, uint32_t same,
                                    uint32_t limit)
{
    while (same < limit && a[same] == b[same] && a[same] != SEQUENCE_BREAK)
        same++;
    return same;
}
