#include <criterion/criterion.h>

#include "analysis/paths/sequences.h"
#include "support/random.h"

Test(sequence, spans_weigh_what_was_added_even_beyond_32_bits)
{
    enum { LENGTH = 300, UNWEIGHED = 40 };
    uint64_t seed = 1, before[LENGTH + 1] = {0};
    sequence run = sequence_start();
    uint32_t symbol = sequence_add_symbol(&run, (sequence_symbol){.label = "a"});
    sequence_begin_thread(&run, (sequence_thread){0});
    for (uint32_t i = 0; i < LENGTH; i++) {
        uint64_t weight = i < UNWEIGHED ? 1 : random_next(&seed) >> (28 + i % 30);
        sequence_append(&run, symbol, weight);
        if (i > UNWEIGHED && i % 3 == 0) {
            sequence_weigh_last(&run, UINT32_MAX);
            weight += UINT32_MAX;
        }
        before[i + 1] = before[i] + weight;
    }
    sequence_finish(&run);
    cr_assert_eq(run.total_weight, before[LENGTH]);
    for (uint32_t from = 0; from < LENGTH; from += 7)
        for (uint32_t to = from; to <= LENGTH; to += 3) {
            cr_assert_eq(sequence_weight(&run, from, to - from), before[to] - before[from]);
            cr_assert_geq(sequence_weight_bound(&run, from, to - from), before[to] - before[from]);
        }
    sequence_free(&run);
}
