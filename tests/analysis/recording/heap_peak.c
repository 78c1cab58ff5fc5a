/* The peak of heaps that are made up, and sampled with a fixed seed. */
#include <criterion/criterion.h>
#include <math.h>

#include "analysis/recording/heap/peak.h"
#include "base/hash.h"

enum { SIZE = 1000, LIVE = 4000, RUNS = 200 };
static const float chance = 0.025F;

/* Block i is born at time i. */
static double mean_peak(uint64_t count, uint64_t (*death_of)(uint64_t block))
{
    double sum = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        heap_block_list blocks = {0};
        for (uint64_t i = 0; i < count; i++)
            if ((double)hash_mix((run + 1) << 32 | i) < chance * 0x1p64)
                array_push(&blocks, (heap_block){.size = SIZE,
                                                 .born_ns = i,
                                                 .died_ns = death_of(i),
                                                 .serial = run << 32 | blocks.count,
                                                 .chance = chance});
        heap_peak peak = heap_peak_find(&blocks);
        array_each(block, &blocks)
            sum += heap_peak_part(&peak, block);
        array_free(&blocks);
    }
    return sum / RUNS;
}

static uint64_t after_a_turn(uint64_t block)
{
    return block + LIVE;
}

static uint64_t after_the_last_birth(uint64_t block)
{
    return 2 * LIVE + block;
}

/* The highest point of the curve is about a quarter too high. */
Test(heap_peak, a_heap_that_turns_over_does_not_read_high)
{
    cr_assert_float_eq(mean_peak(20 * LIVE, after_a_turn) / (SIZE * LIVE), 1, 0.03);
}

Test(heap_peak, one_that_rises_and_falls_does_not_read_low)
{
    cr_assert_float_eq(mean_peak(LIVE, after_the_last_birth) / (SIZE * LIVE), 1, 0.03);
}
