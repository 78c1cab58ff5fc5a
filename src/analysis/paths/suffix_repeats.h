/* Lists every repeat of a text, from its suffix array. */
#pragma once

#include "analysis/paths/suffix_index.h"

/* A substring that occurs at least twice and is not always followed by the same symbol. It contains
 * no break. */
typedef struct {
    suffix_range range;
    uint32_t length;
    uint32_t shared_length; /* Its prefixes have more occurrences up to this length. */
    uint32_t first_position, last_position;
    /* The distance between two of its occurrences. Where many overlap it is nearly always the
     * least, which is the period. */
    uint32_t distance;
    bool is_maximal; /* It is not always preceded by the same symbol either. */
} suffix_repeat;

/* Visits each repeat, in linear time. Repeats that agree on their first `max_length` symbols are
 * visited once, cut to that length. */
void suffix_repeats_visit(const suffix_index *index, uint32_t max_length,
                          void (*visit)(void *context, const suffix_repeat *repeat), void *context,
                          stage_progress progress);
