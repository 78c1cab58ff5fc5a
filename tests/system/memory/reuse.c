/* 'sect-mem reuse' on a program whose distances can be worked out. */
#include "support/command.h"
#include "support/report.h"

TestSuite(memory_reuse, .init = require_tracer);

static double point(const json_t *list, size_t index, size_t coordinate)
{
    return json_number_value(json_array_get(json_array_get(list, index), coordinate));
}

Test(memory_reuse, a_sweep_reuses_each_line_after_all_the_others)
{
    run_ok("sect trace -o t $PROGRAMS/memory/patterns");
    json_t *report = run_json("sect-mem reuse t --line 64 --json");
    json_t *one_set = row_named(report, "one_set"), *large = row_named(report, "too_large");
    cr_assert_eq(number_of(one_set, "cold"), 9);
    cr_assert_eq(number_of(one_set, "median_distance"), 8);
    cr_assert_float_eq(number_of(large, "mean_distance"), 99.0 * 1024 * 1023 / (100 * 4096 - 1024),
                       1e-6);

    json_t *curve = json_object_get(large, "curve");
    cr_assert_eq(json_array_size(curve), 2);
    cr_assert(point(curve, 0, 0) == 64 && point(curve, 0, 1) == 0.25);
    cr_assert(point(curve, 1, 0) == 65536 && point(curve, 1, 1) == 0.0025);
    cr_assert_lt(number_of(large, "last_use"), number_of(one_set, "first_use"));
    cr_assert_geq(number_of(large, "lifetime"), 100 * 4096);
}

Test(memory_reuse, the_curve_gives_the_misses_of_a_simulated_cache)
{
    run_ok("seq 3000 | sect trace -o t sort -r > sorted");
    json_t *totals = json_object_get(run_json("sect-mem reuse t --line 64 --json"), "totals");
    json_t *histogram = json_object_get(totals, "histogram");
    for (unsigned lines = 4; lines <= 1024; lines *= 16) {
        double misses = number_of(totals, "cold");
        for (size_t i = 0; i < json_array_size(histogram); i++)
            misses += point(histogram, i, 0) >= lines ? point(histogram, i, 2) : 0;
        json_t *report =
            run_json("sect-mem report t --by process --d1 %u,%u,64 --json", lines * 64, lines);
        cr_assert_eq(misses, number_of(row_at(report, 0), "d1_misses"), "with %u lines", lines);
    }
}

Test(memory_reuse, a_heap_block_lives_from_its_allocation_to_its_release)
{
    run_ok("sect trace -o t $PROGRAMS/memory/patterns");
    json_t *row = row_at(run_json("sect-mem reuse t --variable scratch --json"), 0);
    cr_assert_eq(number_of(row, "freed_blocks"), 3);
    cr_assert_float_eq(number_of(row, "block_lifetime"), number_of(row, "lifetime") / 3, 1000);
}

Test(memory_reuse, a_result_says_that_only_part_of_the_run_was_traced)
{
    run_ok("sect trace -o whole true && sect trace -o parts --burst 10000 true");
    json_t *whole = run_json("sect-mem report whole --json");
    json_t *parts = run_json("sect-mem report parts --json");
    cr_assert_eq(number_of(whole, "skipped_instructions"), 0);
    cr_assert_float_eq(number_of(json_object_get(parts, "totals"), "instructions") +
                           number_of(parts, "skipped_instructions"),
                       number_of(json_object_get(whole, "totals"), "instructions"), 1000);
    assert_contains(run_ok("sect-mem reuse parts").out, "true (traced for ");
}
