/* A suffix array, and what follows from it: where a pattern occurs, and every repeat. */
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

/* What occurs at least twice, and does not always go on alike. It holds no break. */
typedef struct {
    suffix_range range;
    uint32_t length;
    uint32_t shared_length; /* Its prefixes have more occurrences up to this length. */
    uint32_t first_position, last_position;
    /* The distance between two of its occurrences. Where many overlap it is nearly always the
     * least, which is the period. */
    uint32_t distance;
    bool is_maximal; /* What comes before it varies too. */
} suffix_repeat;

/* Visits each repeat, in linear time. Those longer than `max_length` come as one, cut to it. */
void suffix_index_visit(const suffix_index *index, uint32_t max_length,
                        void (*visit)(void *context, const suffix_repeat *repeat), void *context,
                        stage_progress progress);
