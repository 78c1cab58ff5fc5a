/* Each touch takes the next position in a bitmap and clears the line's old one, so a distance is
 * the number of bits after that. A Fenwick tree sums the full words. When the bitmap runs out, the
 * bits are packed to its start. */
#include "analysis/cache/distance.h"

#include "analysis/cache/line_index.h"
#include "base/array.h"

/* When the bitmap is packed it is sized at GROWTH times the live lines, so that packing is rare. */
enum { WORD = 64, MIN_WORDS = 1024, GROWTH = 8 };

struct distance_meter {
    line_index lines;
    ARRAY(uint64_t) positions; /* For each line, or 0 if it is new. Position 0 is never used. */
    uint64_t *bits;
    uint32_t *sums; /* From 1. It leaves out the word that holds `next`. */
    uint64_t words, next, live;
    uint64_t last_line;
};

static void add_to_word(distance_meter *meter, uint64_t word, int change)
{
    for (word++; word <= meter->words; word += word & -word)
        meter->sums[word] += (uint32_t)change;
}

static uint64_t sum_before(const distance_meter *meter, uint64_t word)
{
    uint64_t sum = 0;
    for (; word; word &= word - 1)
        sum += meter->sums[word];
    return sum;
}

static uint64_t bits_up_to(const distance_meter *meter, uint64_t position)
{
    return (uint64_t)__builtin_popcountll(meter->bits[position / WORD]
                                          << (WORD - 1 - position % WORD));
}

static void take_next(distance_meter *meter)
{
    uint64_t word = meter->next / WORD;
    meter->bits[word] |= 1ULL << meter->next % WORD;
    if (++meter->next % WORD == 0)
        add_to_word(meter, word, __builtin_popcountll(meter->bits[word]));
}

static void pack(distance_meter *meter)
{
    array_each(position, &meter->positions)
        if (*position)
            *position = sum_before(meter, *position / WORD) + bits_up_to(meter, *position);
    free(meter->bits);
    free(meter->sums);
    meter->words = MIN_WORDS + GROWTH * (uint64_t)meter->lines.count / WORD;
    meter->bits = memory_allocate(meter->words, sizeof *meter->bits);
    meter->sums = memory_allocate(meter->words + 1, sizeof *meter->sums);
    for (meter->next = 1; meter->next <= meter->live;)
        take_next(meter);
}

distance_meter *distance_meter_new(void)
{
    distance_meter *meter = memory_allocate(1, sizeof *meter);
    pack(meter);
    return meter;
}

void distance_meter_free(distance_meter *meter)
{
    line_index_free(&meter->lines);
    array_free(&meter->positions);
    free(meter->bits);
    free(meter->sums);
    free(meter);
}

/* Clears a position, and gives how many bits follow it. */
static uint64_t vacate(distance_meter *meter, uint64_t position)
{
    uint64_t word = position / WORD;
    meter->bits[word] &= ~(1ULL << position % WORD);
    if (word == meter->next / WORD)
        return (uint64_t)__builtin_popcountll(meter->bits[word] >> position % WORD);
    add_to_word(meter, word, -1);
    return meter->live - 1 - sum_before(meter, word) - bits_up_to(meter, position);
}

uint64_t distance_touch(distance_meter *meter, uint64_t line)
{
    if (line == meter->last_line && meter->live)
        return 0;
    meter->last_line = line;
    if (meter->next == meter->words * WORD)
        pack(meter);
    uint32_t number = line_index_number(&meter->lines, line);
    array_extend(&meter->positions, meter->lines.count);
    uint64_t *position = &meter->positions.items[number];
    uint64_t distance = *position ? vacate(meter, *position) : DISTANCE_COLD;
    meter->live += !*position;
    *position = meter->next;
    take_next(meter);
    return distance;
}
