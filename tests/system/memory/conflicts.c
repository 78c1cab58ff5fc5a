/* sect-mem conflicts, on programs whose evictions can be worked out by hand. */
#include "system/memory/planted.h"

TestSuite(conflicts, .init = require_tracer);

Test(conflicts, names_the_array_that_evicts_each)
{
    trace_case("arrays");
    /* In 8 ways, a line goes when the eighth after it comes. Each of its 8 elements then misses,
     * in 30 rounds over 256 lines; but the first has been gone since the round before. */
    json_t *found = run_json("sect-mem conflicts t --json --variable stream0" CACHES);
    json_t *first = row_at(found, 0);
    cr_assert_str_eq(string_of(first, "name"), "stream0");
    cr_assert_str_eq(string_of(first, "evictor"), "stream8");
    cr_assert_eq(number_of(first, "conflict"), 30 * 256 * 7);
    cr_assert_eq(number_of(first, "misses"), 30 * 256 * 8 - 256);
    cr_assert_str_eq(string_of(first, "sets"), "0-63");
    cr_assert_eq(total_of(found, "cold"), 256);

    run_ok("sect-mem report t" CACHES " | sed -n 's/^Next: //p' | tee next | grep conflicts && "
           "bash next | sed -n 's/^Next: //p' | bash | grep 'move 9 variables apart'");
}

Test(conflicts, pairs_and_cold_misses_add_up_to_the_report)
{
    trace_case("hot_and_cold");
    json_t *report = run_json("sect-mem report t --json" CACHES);
    const char *const levels[][3] = {{"d1", "d1_capacity", "d1_conflict"},
                                     {"ll", "ll_capacity", "ll_conflict"}};
    for (size_t level = 0; level < 2; level++) {
        json_t *found =
            run_json("sect-mem conflicts t --json --by field --level %s" CACHES, levels[level][0]);
        double misses = 0, conflicts = 0;
        for (size_t i = 0; i < row_count(found); i++) {
            misses += number_of(row_at(found, i), "misses");
            conflicts += number_of(row_at(found, i), "conflict");
        }
        cr_assert_eq(conflicts, total_of(report, levels[level][2]));
        cr_assert_eq(misses - conflicts, total_of(report, levels[level][1]));
        assert_contains(string_of(row_at(found, 0), "name"), "particles[].charge");
        assert_contains(string_of(row_at(found, 0), "evictor"), "particles[].charge");
    }
}

Test(conflicts, the_matrix_example_has_one_answer_in_each_layout)
{
    /* The sum of (1 + k)(k - 2) for k below 100. */
    cr_assert_str_eq(run_ok("cc -O1 -g $SOURCE/examples/matrix.c -o matrix && "
                            "for layout in plain tiled paired; do ./matrix $layout; done")
                         .out,
                     "323200\n323200\n323200\n");
    const char *picture =
        run_ok("sect trace -o t ./matrix paired && sect-mem report t --by set --d1 32K,1,32").out;
    assert_contains(picture, "Sets 0 to 1023");
    assert_contains(picture, "\npairs: up to ");
}
