/* For suffix_array.c. A suffix rises if it is less than the next one, and otherwise falls. A valley
 * is one that rises after one that falls (an LMS suffix), and a segment is the text from one valley
 * to the next, with both. Once the segments have names in their order, sorting the text of names,
 * which is at most half as long, sorts the valleys. */
#pragma once

#include <stdbool.h>

#include "analysis/paths/position_set.h"

/* A text in as few bytes a symbol as it needs, since sorting reads it all over. */
typedef struct {
    const void *symbols;
    uint32_t length, alphabet;
    unsigned width; /* 1, 2 or 4. */
    position_set valleys;
    uint32_t valley_count;
} packed_text;

/* Names each segment in the order of the text, and gives the number of different names. It looks
 * them up in a table and sorts only those that differ, which is much faster than inducing their
 * order while they are few. Gives 0 when they are not. */
uint32_t valleys_name_by_table(const packed_text *text, uint32_t *names);

typedef uint16_t __attribute__((may_alias)) packed_pair;

static inline uint32_t packed_at(const void *symbols, unsigned width, size_t position)
{
    return width == 1   ? ((const uint8_t *)symbols)[position]
           : width == 2 ? ((const packed_pair *)symbols)[position]
                        : ((const uint32_t *)symbols)[position];
}

/* Loops with `valley` at each, in the order of the text. */
#define valleys_each(valley, text)                                                                 \
    for (uint32_t word_ = 0, valley; word_ <= (text)->length / 64; word_++)                        \
        for (uint64_t bits_ = (text)->valleys.words[word_];                                        \
             bits_ && ((valley) = word_ * 64 + (uint32_t)__builtin_ctzll(bits_), true);            \
             bits_ &= bits_ - 1)
