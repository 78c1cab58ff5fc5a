/* What earlier releases wrote still opens whole. The truth is in tests/fixtures/app.c. */
#include "support/command.h"
#include "support/report.h"

#define FIXTURES "$SOURCE/tests/fixtures/"

static void assert_whole(const char *recording, double samples)
{
    json_t *report = run_json("sect report " FIXTURES "%s --json", recording);
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_float_eq(number_of(report, "samples"), samples, 0.5);
    cr_assert_str_eq(string_of(row_at(report, 0), "name"), "fill");

    json_t *phases = run_json("sect report " FIXTURES "%s --by phase --json", recording);
    cr_assert_eq(number_of(row_named(phases, "round/fill"), "count"), 3);
    cr_assert_eq(number_of(row_named(phases, "fill"), "count"), 2);
    cr_assert_eq(row_count(run_json("sect report " FIXTURES "%s --by process --json", recording)),
                 2);
}

static void assert_whole_with_stacks(const char *recording, double samples)
{
    assert_whole(recording, samples);
    json_t *report = run_json("sect report " FIXTURES "%s --json", recording);
    cr_assert_eq(number_of(report, "whole_stacks"), 1);
    assert_contains(run_ok("sect timeline " FIXTURES "%s --metric rounds", recording).out,
                    "from 0 to 3");
}

Test(fixtures, recording_1)
{
    assert_whole_with_stacks("recording-1", 55);
}

Test(fixtures, recording_2)
{
    assert_whole_with_stacks("recording-2", 44);
}

Test(fixtures, sections_1)
{
    assert_whole("sections-1", 71);
}

Test(fixtures, sections_2)
{
    assert_whole("sections-2", 53);
}

/* Their program is gone, so only that file can name its functions. */
Test(fixtures, names_1)
{
    run_ok("cp -r " FIXTURES "recording-1 copy");
    cr_assert_str_eq(string_of(row_at(run_json("sect report copy --json"), 0), "name"), "fill");
    json_t *unnamed = run_json("rm copy/names && sect report copy --json");
    cr_assert_str_neq(string_of(row_at(unnamed, 0), "name"), "fill");
}

Test(fixtures, trace_1)
{
    json_t *report = run_json("sect-mem report " FIXTURES "trace-1 --by function --json");
    cr_assert(json_is_true(json_object_get(report, "complete")));
    /* A thread and a child fill 1,000 cells each, and each makes two calls. */
    cr_assert_eq(number_of(row_named(report, "fill"), "writes"), 2 * 1002);
    cr_assert_eq(total_of(report, "instructions"), 12030);
}
