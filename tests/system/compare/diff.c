/* The workload keeps to set CPU times, so these pass however much the machine drifts. */
#include "support/command.h"
#include "support/report.h"

#define WORK "$PROGRAMS/compare/timed_work"

static bool flag_of(const json_t *object, const char *field)
{
    cr_assert(json_is_boolean(json_object_get(object, field)), "no flag %s", field);
    return json_is_true(json_object_get(object, field));
}

Test(diff, flags_a_planted_regression_of_ten_percent)
{
    run_ok("sect record -q -o old " WORK " 1 600 400 200; sect record -q -o new " WORK
           " 1 660 400 200");
    json_t *result = run_json("sect diff old new --json");
    json_t *first = row_at(result, 0);
    cr_assert_str_eq(string_of(first, "name"), "first");
    cr_assert(flag_of(first, "significant"));
    cr_assert_not(flag_of(row_named(result, "second"), "significant"));
    cr_assert_not(flag_of(result, "failed"));

    json_t *report = run_json("sect report new --json");
    cr_assert_float_eq(number_of(first, "new"), number_of(row_named(report, "first"), "self"),
                       1e-9);
    cr_assert_float_eq(number_of(result, "new"), number_of(report, "total"), 1e-9);
    double sum = 0;
    for (size_t i = 0; i < row_count(result); i++)
        sum += number_of(row_at(result, i), "new");
    cr_assert_float_eq(sum, number_of(report, "total"), 1e-6);

    outcome gated = run("sect diff old new --fail-above 5%%");
    assert_refused(gated, 1, "first grew by");
    assert_contains(gated.out, "grew");
    assert_refused(run("sect diff old new --by phase --fail-above 5 --csv"), 1, "early grew by");
    run_ok("sect diff old new --fail-above 20%%");
    run_ok("sect diff old new --fail-above 5%% --phase late");
    run_ok("sect diff old new --fail-above 5%% --drift 30%%");
    assert_contains(run_ok("sect diff new old --fail-above 5%%").out, "shrank");
}

Test(diff, passes_19_of_20_pairs_of_identical_runs)
{
    run_ok("for i in 1 2 3 4 5; do sect record -q -o $i " WORK " 20 200 120 80; done");
    int failures = 0;
    for (int old = 1; old <= 5; old++)
        for (int new = 1; new <= 5; new ++)
            failures += old != new &&run("sect diff %d %d --fail-above 5%%", old, new).status;
    cr_assert_leq(failures, 1);
}

/* The pace rests on how the agent changes its period, which nothing else would notice. */
Test(diff, finds_the_machines_pace_in_the_samples)
{
    run_ok("for name in old new; do sect record -q -F 10000 -o $name "
           "$PROGRAMS/compare/fixed_work 1 150 0 0; done");
    if (strcmp(string_of(run_json("sect report old --json"), "source"), "task-clock") != 0)
        cr_skip_test("the pace needs the task clock");
    double slowdown = number_of(run_json("sect diff old new --json"), "slowdown");
    cr_assert(slowdown > 0.2 && slowdown < 5, "%g", slowdown);
}

Test(diff, rebuilt_binary_does_not_move_inlined_code_between_rows)
{
    run_ok("cp " WORK " app && sect record -q -o old ./app 1 0 50 150 && "
           "cp $PROGRAMS/compare/shapes app && cp " WORK " other && "
           "sect record -q -o new ./other 1 0 50 150");
    json_t *result = run_json("sect diff old new --json");
    cr_assert_null(find_row(result, "third"));
    cr_assert_float_eq(number_of(row_named(result, "main"), "old"), 0.15, 0.03);
    cr_assert_float_eq(number_of(row_named(result, "main"), "new"), 0.15, 0.03);
}

Test(diff, code_without_names_is_one_row_across_builds)
{
    run_ok("strip -o one " WORK " && strip -o two " WORK " && sect record -q -o old ./one 1 60 60 0"
           " && sect record -q -o new ./two 1 60 60 0");
    json_t *unnamed = row_named(run_json("sect diff old new --json"), "(unnamed)");
    cr_assert_float_eq(number_of(unnamed, "old"), 0.12, 0.03);
    cr_assert_float_eq(number_of(unnamed, "new"), 0.12, 0.03);
    assert_contains(string_of(row_at(run_json("sect diff old old --json --module one"), 0), "name"),
                    "one+0x");
}

Test(diff, refuses_what_it_cannot_compare)
{
    run_ok("sect record -q -o time true; sect record -q -o tree --sections-only true");
    run_ok("sect diff time time --fail-above 0");
    assert_refused(run("sect diff time"), 2, "two recordings");
    assert_refused(run("sect diff time time --fail-above lots"), 2, "percentage");
    assert_refused(run("sect diff time time --fail-above -5%%"), 2, "percentage");
    assert_refused(run("sect diff time missing"), 1, "missing");
    assert_refused(run("sect diff time tree"), 1, "--sections-only");
    assert_refused(run("sect diff time time --phase load"), 1, "time: no phase");
    if (run("sect record -q -o faults -e page-faults true").status)
        cr_skip_test("no second event can be sampled here");
    assert_refused(run("sect diff time faults"), 1, "different events");
}

Test(diff, a_gate_refuses_a_run_that_is_cut_short)
{
    run_ok("cp -r $SOURCE/tests/fixtures/{recording,trace}-1 . && cp -r recording-1 recording && "
           "cp -r trace-1 trace"
           " && truncate --size=-5000 recording/*.process && truncate --size=-40 trace/*.blocks");
    assert_refused(run("sect diff recording-1 recording --fail-above 5%%"), 1, "cut short");
    assert_refused(run("sect diff trace-1 trace --fail-above 5%%"), 1, "cut short");
    run_ok("sect diff recording-1 recording");
}
