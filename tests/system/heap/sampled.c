/* Sampled figures against known ones, and what the commands say of them. */
#include <math.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

enum { SCALE = 10 };

/* A margin is 1.96 standard errors. */
static void assert_holds(const json_t *report, const char *name, double truth)
{
    const json_t *row = row_named(report, name);
    double found = number_of(row, "self"), margin = number_of(row, "margin");
    cr_assert_leq(fabs(found - truth), 5 * margin / 1.96, "%s of %s: %g +- %g, and truly %g",
                  string_of(report, "cost"), name, found, margin, truth);
    cr_assert_lt(margin, truth / 2);
    cr_assert(json_is_false(json_object_get(row, "counted")));
}

Test(heap, each_estimate_has_a_margin_that_holds_the_truth)
{
    run_ok("sect record -q -o rec --heap $PROGRAMS/heap/known %d", SCALE);
    json_t *allocated = run_json("sect report rec --json --cost allocated");
    assert_holds(allocated, "holds", SCALE * 5e6);
    assert_holds(allocated, "churns", SCALE * 2e5);
    cr_assert_gt(number_of(allocated, "margin"), 0);
    cr_assert_lt(number_of(allocated, "samples"), 3000, "of over 30,000 allocations");
    assert_holds(run_json("sect report rec --json --cost allocations"), "churns", SCALE * 2000);
    assert_holds(run_json("sect report rec --json --cost peak"), "holds", SCALE * 5e6);
    json_t *leaked = run_json("sect report rec --json --cost leaked");
    assert_holds(leaked, "leaks", SCALE * 3e5);

    /* One line makes all of that function's blocks. */
    json_t *line = row_at(run_json("sect annotate rec leaks --cost leaked --json -n 1"), 0);
    double margin = number_of(row_named(leaked, "leaks"), "margin");
    cr_assert_leq(fabs(number_of(line, "margin") - margin), 1);
    const char *listing = run_ok("sect annotate rec leaks --cost leaked").out;
    assert_contains(listing, "never freed, sampled: ");
    assert_contains(listing, "±");
}

/* The buffer grows to 1,000K in as many steps, whose sizes add up to 500M. */
Test(heap, a_growing_buffer_counts_for_its_growth)
{
    run_ok("sect record -q -o rec --heap-interval 4K $PROGRAMS/heap/known %d", SCALE);
    assert_holds(run_json("sect report rec --json --cost allocated"), "grows", SCALE * 102400);
    cr_assert_null(find_row(run_json("sect report rec --json --cost leaked"), "grows"));
}

static void check_resizes(const char *allocator)
{
    run_ok("LD_PRELOAD=%s sect record -q -o rec --heap-interval 2K $PROGRAMS/heap/resizes",
           allocator);
    json_t *leaked = run_json("sect report rec --json --cost leaked");
    assert_holds(leaked, "fills_room", 100000 * 24 + 1000 * 5100);
    /* A block this large is surely a sample, and its size is kept to within 1%. */
    double live = number_of(row_named(leaked, "creeps"), "self");
    cr_assert_leq(fabs(live / (15 << 20) - 1), 0.01, "%g bytes are live", live);
    assert_holds(run_json("sect report rec --json --cost allocated"), "creeps", 15 << 20);
}

Test(heap, small_resizes_count_once_and_change_what_is_live)
{
    check_resizes("");
}

Test(heap, jemallocs_rounding_hides_no_resize)
{
    if (*run("LD_PRELOAD=libjemalloc.so.2 /bin/true").err)
        cr_skip_test("jemalloc is not installed");
    check_resizes("libjemalloc.so.2");
}

Test(heap, a_peak_of_few_intervals_is_withheld)
{
    outcome result = run_ok("sect record -o rec --heap-interval 1G $PROGRAMS/heap/operators");
    assert_contains(result.err, "the peak is too small to measure");
    assert_refused(run("sect report rec --cost peak"), 1, "record with --heap-interval");
    cr_assert_geq(number_of(run_json("sect report rec --cost allocated --json"), "margin"), 1 << 30,
                  "a run with no sample is not counted as 0");
}

Test(heap, the_summary_leads_to_the_line_and_points_out_short_lives)
{
    outcome result = run_ok("sect record -o rec --heap-interval 1K $PROGRAMS/heap/known %d", SCALE);
    const char *texts[] = {result.err, run_ok("sect report rec").out,
                           run_ok("cat rec/report.txt").out};
    const char *line =
        run_ok("grep -n 'malloc(5000)' $SOURCE/tests/programs/heap/known.c | cut -d: -f1 |"
               "xargs printf 'known.c:%%s  holds'")
            .out;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_contains(texts[i], " allocated in ");
        assert_contains(texts[i], " never freed");
        assert_contains(texts[i], line);
        assert_contains(texts[i], "of those from churns (known.c:");
    }
    assert_contains(result.err, "Next: sect report rec --cost allocated --own --by line");
    json_t *temporary = run_json("sect report rec --json --cost temporary");
    cr_assert_str_eq(string_of(row_at(temporary, 0), "name"), "churns");
    cr_assert_null(find_row(temporary, "leaks"));
}

Test(heap, the_blocks_of_a_program_that_still_runs_are_not_called_leaks)
{
    outcome result =
        run_ok("sect record -q -o rec --heap sh -c 'sect report rec --cost leaked; true'");
    assert_contains(result.out, " not freed yet");
}

Test(heap, diff_finds_growth)
{
    run_ok("sect record -q -o old --heap $PROGRAMS/heap/known 2;"
           "sect record -q -o new --heap $PROGRAMS/heap/known 8");
    json_t *row = row_at(run_json("sect diff old new --json --cost allocated"), 0);
    cr_assert_str_eq(string_of(row, "name"), "holds");
    cr_assert(json_is_true(json_object_get(row, "significant")));
}
