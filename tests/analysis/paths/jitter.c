#include "analysis/paths/sampled/jitter.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "support/random.h"

enum { TURNS = 50, MOST_SAMPLES = TURNS * 100 };
enum { READ = 1, SCAN, BUILD, SOLVE, CHORE, STAGES };

static uint32_t stages[MOST_SAMPLES];
static size_t count;

static void add_run(uint32_t stage, uint64_t length)
{
    for (; length; length--)
        stages[count++] = stage;
}

static void assert_cycle(const uint32_t *cycle, size_t length)
{
    size_t runs = 0, wrong = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || stages[i] != stages[i - 1])
            wrong += stages[i] != cycle[runs++ % length];
    cr_assert(!wrong && runs == TURNS * length, "%zu runs, %zu wrong", runs, wrong);
}

Test(jitter, strays_and_mixed_stages_leave_the_cycle)
{
    uint64_t seed = 1, planted = 0, strays;
    for (size_t turn = 0; turn < TURNS; turn++) {
        add_run(READ, 10 + random_below(&seed, 5));
        add_run(CHORE, turn % 2);
        for (size_t i = 0; i < 20; i++)
            add_run(random_below(&seed, 5) < 3 ? SCAN : BUILD, 1);
        add_run(SOLVE, 15);
        add_run(READ, turn % 10 == 0);
        add_run(SOLVE, 15);
        planted += turn % 2 + (turn % 10 == 0);
    }
    jitter_stage *rows = jitter_remove(stages, count, STAGES, &strays);
    assert_cycle((uint32_t[]){READ, SCAN, SOLVE}, 3);
    cr_assert(rows[BUILD].leader == SCAN && rows[SCAN].companion == BUILD);
    cr_assert_eq(strays, planted);
    free(rows);
}

Test(jitter, short_stages_in_order_stay_apart)
{
    uint64_t seed = 1, strays;
    for (size_t turn = 0; turn < TURNS; turn++)
        for (uint32_t stage = READ; stage <= BUILD; stage++)
            add_run(stage, 1 + random_below(&seed, 3));
    free(jitter_remove(stages, count, STAGES, &strays));
    assert_cycle((uint32_t[]){READ, SCAN, BUILD}, 3);
    cr_assert_eq(strays, 0);
}
