/* Lists every repeat of a text, from its suffix array. */
#pragma once

#include "analysis/paths/suffix_index.h"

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
void suffix_repeats_visit(const suffix_index *index, uint32_t max_length,
                          void (*visit)(void *context, const suffix_repeat *repeat), void *context,
                          stage_progress progress);
