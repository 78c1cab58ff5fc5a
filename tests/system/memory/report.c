/* 'sect-mem report' on a program whose misses can be worked out, and beside Cachegrind. */
#include "support/report.h"

#include <math.h>

#include "support/cachegrind.h"
#include "system/trace/walk.h"

#define REPORT(flags) run_json("sect-mem report t --d1 32K,8,64 --ll 1M,16,64 --json " flags)
#define assert_field(row, field, expected)                                                         \
    cr_assert_eq(number_of(row, field), expected, "%s is %g, not %g", field,                       \
                 number_of(row, field), (double)(expected))

static void trace_patterns(void)
{
    require_tracer();
    run_ok("sect trace -o t $PROGRAMS/memory/patterns");
}

Test(memory_report, misses_have_their_causes_and_lines_their_use, .init = trace_patterns)
{
    json_t *report = REPORT("");
    json_t *fits = row_named(report, "fits"), *large = row_named(report, "too_large"),
           *one_set = row_named(report, "one_set");
    assert_field(fits, "reads", 100 * 16384);
    assert_field(fits, "d1_misses", 256);
    assert_field(fits, "d1_cold", 256);
    assert_field(fits, "line_use", 1);
    assert_field(large, "d1_misses", 100 * 1024);
    assert_field(large, "d1_capacity", 99 * 1024);
    assert_field(large, "ll_misses", 1024);
    assert_field(large, "line_use", 4.0 / 64);
    assert_field(one_set, "d1_misses", 100 * 9);
    assert_field(one_set, "d1_conflict", 99 * 9);
    cr_assert_str_eq(string_of(row_at(report, 0), "name"), "too_large");

    json_t *sets = REPORT("--by set --variable one_set");
    cr_assert_eq(row_count(sets), 1);
    assert_field(row_named(sets, "0"), "d1_misses", 900);
    assert_field(row_named(REPORT("--d1 36K,9,64"), "one_set"), "d1_misses", 9);
    cr_assert_lt(number_of(row_named(REPORT("--policy random"), "one_set"), "d1_misses"), 450);
}

Test(memory_report, every_view_adds_up_to_the_same_totals, .init = trace_patterns)
{
    static const char *const views[] = {"variable", "field",  "set",   "function", "line",
                                        "address",  "thread", "phase", "process",  "time"};
    static const char *const fields[] = {
        "reads",        "writes",    "d1_misses", "d1_conflict", "ll_read_misses",
        "instructions", "i1_misses", "ll_misses", "branches",    "branch_misses"};
    enum { VIEWS_OF_DATA = 3, FIELDS_OF_DATA = 5 };
    json_t *first = REPORT("--branches");
    for (size_t view = 0; view < sizeof views / sizeof *views; view++) {
        json_t *report = run_json(
            "sect-mem report t --d1 32K,8,64 --ll 1M,16,64 --json --branches --by %s", views[view]);
        cr_assert(json_equal(json_object_get(report, "totals"), json_object_get(first, "totals")),
                  "the totals by %s differ", views[view]);
        for (size_t field = 0;
             field < (view < VIEWS_OF_DATA ? FIELDS_OF_DATA : sizeof fields / sizeof *fields);
             field++) {
            double sum = 0;
            for (size_t i = 0; i < row_count(report); i++)
                sum += number_of(row_at(report, i), fields[field]);
            cr_assert_eq(sum, total_of(report, fields[field]), "%s by %s", fields[field],
                         views[view]);
        }
    }
}

Test(memory_report, filters_choose_what_is_counted, .init = trace_patterns)
{
    json_t *phase = REPORT("--phase thrash/conflict"), *function = REPORT("--function thrash"),
           *thread = REPORT("--thread worker");
    assert_field(row_named(phase, "one_set"), "d1_misses", 900);
    cr_assert_null(find_row(phase, "too_large"));
    assert_field(row_named(REPORT("--phase thrash"), "too_large"), "reads", 100 * 4096);
    assert_field(row_named(function, "too_large"), "d1_misses", 100 * 1024);
    cr_assert_null(find_row(function, "fits"));
    assert_field(row_named(thread, "of_worker"), "reads", 1000);
    cr_assert_null(find_row(thread, "fits"));

    json_t *variable = REPORT("--variable fits --by function");
    cr_assert_eq(row_count(variable), 1);
    assert_field(row_named(variable, "sweep"), "reads", 100 * 16384);
    cr_assert_null(json_object_get(json_object_get(variable, "totals"), "instructions"));

    json_t *before = REPORT("--window :3M"), *after = REPORT("--window 3M:");
    cr_assert_float_eq(total_of(before, "instructions"), 3e6, 100);
    cr_assert_eq(total_of(before, "d1_misses") + total_of(after, "d1_misses"),
                 total_of(REPORT(""), "d1_misses"));
}

Test(memory_report, half_of_the_tosses_of_a_coin_are_mispredicted, .init = trace_patterns)
{
    json_t *report = REPORT("--by function --branches");
    cr_assert_float_eq(number_of(row_named(report, "toss_coins"), "branch_misses"), 10000, 500);
    cr_assert_lt(number_of(row_named(report, "sweep"), "branch_misses"), 1000);
    cr_assert_null(json_object_get(row_at(REPORT("--by function"), 0), "branch_misses"));
}

Test(memory_report, text_says_what_was_counted_and_what_simulated, .init = trace_patterns)
{
    const char *text = run_ok("sect mem report t --by set --d1 32K,8,64").out;
    assert_contains(text, "\nCounted: ");
    assert_contains(text, "\nSimulated: ");
    assert_contains(text, "D1 32K,8,64");
    assert_contains(text, "  misses │█       ");
}

Test(memory_report, bad_input_gets_one_clear_line, .init = trace_patterns)
{
    assert_refused(run("sect-mem report t --d1 32K,7,64"), 2,
                   "--d1 cannot be '32K,7,64': its size must be a multiple");
    assert_refused(run("sect-mem report t --window 5:1"), 2, "FROM:TO");
    assert_refused(run("sect-mem report t --window 1000G:"), 1, "this trace has");
    assert_refused(run("sect-mem report t --variable large"), 1, "too_large");
    assert_refused(run("sect-mem report t --function thras"), 1, "thrash");
    assert_refused(run("sect-mem report t --phase conflict"), 1, "thrash/conflict");
    assert_refused(run("sect-mem report t --by time --slice 1"), 1, "raise it");
    assert_refused(run("sect record -q -o r true && sect-mem report r"), 1, "sect report");
}

static void assert_near_cachegrind(const json_t *report, const char *field, const char *events)
{
    double theirs = cachegrind_total(events);
    cr_assert(fabs(total_of(report, field) / theirs - 1) < 0.02, "%s: %.0f, against %.0f", field,
              total_of(report, field), theirs);
}

Test(memory_report, misses_are_within_two_percent_of_cachegrinds, .init = require_tracer)
{
    static const char *const shapes[][3] = {
        {"32768,8,64", "32768,8,64", "8388608,16,64"},
        {"8192,2,64", "16384,4,64", "262144,8,64"},
        {"4096,1,32", "8192,2,32", "131072,4,128"},
    };
    require_program("bzip2");
    run_ok("seq 30000 > numbers && sect trace -o t bzip2 --stdout numbers > out");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        const char *const *shape = shapes[i];
        run_ok(VALGRIND "--tool=cachegrind --cache-sim=yes --I1=%s --D1=%s --LL=%s "
                        "--cachegrind-out-file=counts bzip2 --stdout numbers > out",
               shape[0], shape[1], shape[2]);
        json_t *report = run_json("sect-mem report t --by process --json --i1 %s --d1 %s --ll %s",
                                  shape[0], shape[1], shape[2]);
        assert_near_cachegrind(report, "i1_misses", "I1mr");
        assert_near_cachegrind(report, "d1_misses", "D1m");
        assert_near_cachegrind(report, "ll_misses", "Lm");
    }
}
