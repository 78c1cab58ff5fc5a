/* The LMS suffixes of SA-IS, for suffix_array.c. A suffix is S-type if it is less than the next
 * one, and otherwise L-type. An LMS (leftmost S) suffix is an S-type one that follows an L-type
 * one. A segment, or LMS substring, is the text from one LMS position to the next, inclusive. Once
 * each segment is named by its rank, sorting the text of names, which is at most half as long,
 * sorts the LMS suffixes. */
#pragma once

#include <stdbool.h>

#include "analysis/paths/position_set.h"

/* A text stored in as few bytes a symbol as possible, since sorting reads it at random. */
typedef struct {
    const void *symbols;
    uint32_t length, alphabet;
    unsigned width; /* 1, 2 or 4. */
    position_set lms_positions;
    uint32_t lms_count;
} packed_text;

/* Writes each segment's name, in text order, and returns the number of distinct names. It finds
 * equal segments with a hash table and sorts only the distinct ones, which is much faster than
 * induced sorting while they are few. Returns 0 if there are too many. */
uint32_t lms_name_by_table(const packed_text *text, uint32_t *names);

typedef uint16_t __attribute__((may_alias)) packed_pair;

static inline uint32_t packed_at(const void *symbols, unsigned width, size_t position)
{
    return width == 1   ? ((const uint8_t *)symbols)[position]
           : width == 2 ? ((const packed_pair *)symbols)[position]
                        : ((const uint32_t *)symbols)[position];
}

/* Loops over the LMS positions, in text order. */
#define lms_each(lms, text)                                                                        \
    for (uint32_t word_ = 0, lms; word_ <= (text)->length / 64; word_++)                           \
        for (uint64_t bits_ = (text)->lms_positions.words[word_];                                  \
             bits_ && ((lms) = word_ * 64 + (uint32_t)__builtin_ctzll(bits_), true);               \
             bits_ &= bits_ - 1)
