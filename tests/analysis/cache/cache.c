/* Caches against a plain model that keeps a time for every line. */
#include "analysis/cache/cache.h"

#include "analysis/cache/causes.h"
#include "analysis/cache/first_cache.h"
#include "support/command.h"
#include "support/random.h"

enum { LINES = 300, TOUCHES = 20000 };

typedef struct {
    uint64_t sets, ways;
    bool by_use;
    uint64_t times[LINES]; /* 0 while it is not in the cache. */
} model;

/* Gives the line that was evicted, LINES after a miss with no eviction, or -1 after a hit. */
static int model_touch(model *self, int line, uint64_t now)
{
    bool hit = self->times[line];
    int oldest = LINES;
    uint64_t held = 0;
    for (int other = (int)(line % self->sets); other < LINES; other += (int)self->sets) {
        held += self->times[other] != 0;
        if (self->times[other] && (oldest == LINES || self->times[other] < self->times[oldest]))
            oldest = other;
    }
    self->times[line] = hit && !self->by_use ? self->times[line] : now;
    if (hit || held < self->ways)
        return hit ? -1 : LINES;
    self->times[oldest] = 0;
    return oldest;
}

static int some_line(uint64_t *seed)
{
    return (int)random_below(seed, 1 + random_below(seed, LINES));
}

static void compare_with_model(uint32_t sets, uint32_t ways, cache_policy policy)
{
    cache_shape shape = {(uint64_t)sets * ways * 64, ways, 64};
    cache real = cache_new(shape, policy);
    miss_causes *causes = causes_new(shape);
    model same = {sets, ways, policy == CACHE_LRU, {0}},
          whole = {1, (uint64_t)sets * ways, true, {0}};
    uint32_t slots[LINES] = {0};
    bool seen[LINES] = {0};
    for (uint64_t now = 1, seed = 1; now < TOUCHES; now++) {
        int line = some_line(&seed), evicted = model_touch(&same, line, now);
        bool whole_hit = model_touch(&whole, line, now) < 0;
        cache_result result = cache_touch(&real, line);
        if (result.missed != (evicted >= 0))
            cr_assert_fail("%u sets of %u ways differ at touch %d", sets, ways, (int)now);
        if (!result.missed) {
            cr_assert_eq(result.slot, slots[line]);
            causes_note_hit(causes, result.slot, now);
            continue;
        }
        cr_assert_eq(result.evicted, evicted == LINES ? CACHE_NO_LINE : (uint64_t)evicted);
        cr_assert(evicted == LINES || result.slot == slots[evicted]);
        cr_assert_eq(causes_of_miss(causes, line, result.slot, now), !seen[line] ? CAUSE_COLD
                                                                     : whole_hit ? CAUSE_CONFLICT
                                                                                 : CAUSE_CAPACITY);
        slots[line] = result.slot;
        seen[line] = true;
    }
    causes_free(causes);
    cache_free(&real);
}

Test(cache, misses_evictions_and_causes_agree_with_the_model)
{
    static const uint32_t shapes[][2] = {{1, 1}, {32, 1}, {8, 4}, {6, 3}, {1, 64}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        compare_with_model(shapes[i][0], shapes[i][1], CACHE_LRU);
        compare_with_model(shapes[i][0], shapes[i][1], CACHE_FIFO);
    }
}

/* The lines are spaced so that many share a hint. */
Test(cache, the_first_level_equals_the_plain_cache)
{
    static const cache_shape shapes[] = {{64, 1, 64}, {2048, 4, 64}, {1152, 3, 64}, {4096, 64, 64}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        for (cache_policy policy = CACHE_LRU; policy <= CACHE_RANDOM; policy++) {
            cache plain = cache_new(shapes[i], policy);
            first_cache quick = first_cache_new(shapes[i], policy);
            for (uint64_t now = 1, seed = 1; now < TOUCHES; now++) {
                uint64_t line = some_line(&seed);
                line = line / 4 + line % 4 * 1024;
                cache_result wanted = cache_touch(&plain, line),
                             got = first_cache_touch(&quick, line, now);
                if (got.missed != wanted.missed || (got.missed && got.evicted != wanted.evicted))
                    cr_assert_fail("shape %zu, policy %d, touch %d", i, policy, (int)now);
            }
            cache_free(&plain);
            first_cache_free(&quick);
        }
}

/* LRU misses all of a cycle that is one line too long. A random victim is on average half the ways
 * ahead, so of 4 ways 2 touches in 5 miss. */
Test(cache, random_replacement_keeps_part_of_a_cycle)
{
    cache real = cache_new((cache_shape){256, 4, 64}, CACHE_RANDOM);
    double misses = 0;
    for (uint64_t i = 0; i < TOUCHES; i++)
        misses += cache_touch(&real, i % 5).missed;
    cr_assert_float_eq(misses / TOUCHES, 0.4, 0.02);
    cache_free(&real);
}

Test(cache, shapes_are_read_as_typed_and_impossible_ones_explained)
{
    cache_shape shape;
    failure why;
    cr_assert(cache_shape_parse("48k, 12, 64", &shape, &why));
    cr_assert(shape.size == 49152 && shape.ways == 12 && shape.line == 64);
    static const char *const bad[][2] = {
        {"32K", "size,ways,line"},    {"32K,8,64,1", "size,ways,line"},
        {"32K,8,48", "power of two"}, {"32K,0,64", "ways"},
        {"32K,7,64", "448"},          {"0,1,64", "multiple"},
        {"64G,1,64", "at most"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert_not(cache_shape_parse(bad[i][0], &shape, &why), "%s", bad[i][0]);
        assert_contains(why.text, bad[i][1]);
    }
}
