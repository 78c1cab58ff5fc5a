#include "analysis/timeline/change_points.h"

#include <criterion/criterion.h>

#include "base/macros.h"
#include "base/units.h"
#include "support/random.h"

enum { COUNT = 2000, CLASSES = 100, SHORTEST_NS = 50 * NS_PER_MS };

static classed_sample samples[COUNT];

/* Sets the samples from `start` on to one a millisecond, from `width` classes after `first`. */
static void draw(uint64_t *state, size_t start, uint32_t first, uint32_t width)
{
    for (size_t i = start; i < COUNT; i++)
        samples[i] = (classed_sample){i * NS_PER_MS, first + (uint32_t)random_below(state, width)};
}

static size_t segment_count(void)
{
    change_segments segments = change_points_find(samples, COUNT, CLASSES, SHORTEST_NS);
    size_t count = segments.count;
    array_free(&segments);
    return count;
}

Test(change_points, finds_mixes_that_overlap_and_knows_one_that_returns)
{
    for (uint64_t state = 0, round = 0; round < 10; round++) {
        size_t starts[] = {0, 300 + random_below(&state, 200), 900,
                           1200 + random_below(&state, 500)};
        uint32_t kinds[] = {0, 1, 2, 0};
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            draw(&state, starts[i], kinds[i] * 7, 10);
        change_segments segments = change_points_find(samples, COUNT, CLASSES, SHORTEST_NS);
        cr_assert_eq(segments.count, COUNT_OF(starts));
        for (size_t i = 0; i < COUNT_OF(starts); i++) {
            cr_assert_leq(labs((long)segments.items[i].start - (long)starts[i]), 10);
            cr_assert_eq(segments.items[i].kind, kinds[i]);
        }
        array_free(&segments);
    }
}

Test(change_points, noise_makes_no_phase)
{
    uint64_t state = 1;
    for (uint32_t width = 1; width <= CLASSES; width += 1 + width / 3) {
        draw(&state, 0, 0, width);
        cr_assert_eq(segment_count(), 1, "with %u classes", width);
    }
}

Test(change_points, a_loop_of_brief_steps_makes_no_phase)
{
    for (size_t period = 3; period < 60; period += 4) {
        for (size_t i = 0; i < COUNT; i++)
            samples[i] = (classed_sample){i * NS_PER_MS, i % period < period / 2};
        cr_assert_eq(segment_count(), 1, "with a period of %zu", period);
    }
}
