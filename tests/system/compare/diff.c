/* sect diff on existing recordings. The workload keeps to set CPU times, so the only drift is what
 * a test puts in. */
#include <math.h>
#include <string.h>

#include "support/command.h"
#include "support/report.h"

#define WORK "$PROGRAMS/compare/timed_work"

/* A comparison must give the costs that a report gives, whose accuracy has its own tests. */
static double reported(const char *arguments, const char *name)
{
    json_t *row = find_row(run_json("sect report %s --json", arguments), name);
    return row ? number_of(row, "self") : 0;
}

static bool flag_of(const json_t *object, const char *field)
{
    cr_assert(json_is_boolean(json_object_get(object, field)), "no flag %s", field);
    return json_is_true(json_object_get(object, field));
}

Test(diff, flags_a_planted_regression_of_ten_percent)
{
    run_ok("sect record -q -F 997 -o old " WORK " 1 600 400 200; sect record -q -F 997 -o new " WORK
           " 1 660 400 200");
    json_t *report = run_json("sect report new --json");
    if (strcmp(string_of(report, "source"), "timer") == 0)
        cr_skip_test("no perf event can sample here, and the timer is too coarse for this");
    json_t *result = run_json("sect diff old new --drift 2%% --json");
    json_t *first = row_at(result, 0);
    cr_assert_str_eq(string_of(first, "name"), "first");
    cr_assert(flag_of(first, "significant"));
    cr_assert_float_eq(number_of(row_named(result, "second"), "change"),
                       reported("new", "second") - reported("old", "second"), 1e-9);
    cr_assert_not(flag_of(result, "failed"));

    cr_assert_float_eq(number_of(first, "new"), number_of(row_named(report, "first"), "self"),
                       1e-9);
    cr_assert_float_eq(number_of(result, "new"), number_of(report, "total"), 1e-9);
    double sum = 0;
    for (size_t i = 0; i < row_count(result); i++)
        sum += number_of(row_at(result, i), "new");
    cr_assert_float_eq(sum, number_of(report, "total"), 1e-6);

    outcome gated = run("sect diff old new --fail-above 2%% --drift 0");
    assert_refused(gated, 1, "first grew by");
    assert_contains(gated.out, "Verdict: fail");
    assert_refused(run("sect diff old new --by phase --fail-above 2 --drift 0 --csv"), 1,
                   "early grew by");
    run_ok("sect diff old new --fail-above 20%% --drift 0");
    json_t *late = run_json("sect diff old new --fail-above 15%% --drift 0 --phase late --json");
    cr_assert_null(find_row(late, "first"));
    assert_contains(run_ok("sect diff new old --fail-above 5%% --drift 0").out, "shrank");
}

/* Every function takes 15% longer, as if the machine had drifted. */
Test(diff, one_recording_a_side_cannot_tell_drift_from_growth)
{
    run_ok("sect record -q -o old " WORK " 1 100 100 0; sect record -q -o new " WORK
           " 1 115 115 0; sect record -q -o double " WORK " 1 300 100 0");
    outcome drifted = run("sect diff old new --fail-above 5%% --json");
    assert_refused(drifted, 3, "leaves drift unknown");
    assert_contains(drifted.out, "\"verdict\": \"inconclusive\"");
    assert_contains(run_ok("sect diff old new").out, "an allowance of 20% for drift");
    assert_refused(run("sect diff old old --fail-above 5%%"), 3, "--run");
    assert_refused(run("sect diff old double --fail-above 5%%"), 1, "the total grew");
    assert_contains(run_ok("sect diff double old --fail-above 50%%").out, "Verdict: pass");
}

Test(diff, samples_of_the_timer_have_the_error_of_independent_ones)
{
    run_ok("sect record -q -o old -e timer " WORK " 1 200 0 0");
    json_t *sampled = row_named(run_json("sect report old --json"), "first");
    json_t *compared = row_named(run_json("sect diff old old --drift 0 --json"), "first");
    cr_assert_geq(number_of(compared, "high"),
                  1.96 * number_of(sampled, "self") * sqrt(2 / number_of(sampled, "samples")));
}

/* The variance of the mean total of SIDE-50, SIDE-60 and SIDE-70. */
static double variance_of_mean(const char *side)
{
    double sum = 0, squares = 0;
    for (int ms = 50; ms <= 70; ms += 10) {
        double total = number_of(run_json("sect report %s-%d --json", side, ms), "total");
        sum += total;
        squares += total * total;
    }
    return (squares - sum * sum / 3) / 2 / 3;
}

/* Each side has the same drift, so the means differ by 0 or by 120 ms. */
Test(diff, the_spread_of_several_recordings_is_their_noise)
{
    run_ok("for ms in 50 60 70; do for side in old same; do sect record -q -o $side-$ms " WORK
           " 1 $ms 0 0; done; sect record -q -o more-$ms " WORK " 1 $((ms + 120)) 0 0; done");
    json_t *same = run_json("sect diff old-* vs same-* --fail-above 100%% --json");
    /* Welch's degrees of freedom round down to 3, or to 2 if one side varies far more. */
    double old = variance_of_mean("old"), new = variance_of_mean("same");
    double student = 2 * pow(old + new, 2) / (pow(old, 2) + pow(new, 2)) >= 3 ? 3.1824 : 4.3027;
    cr_assert_float_eq(number_of(same, "margin"), student * sqrt(old + new), 1e-5);
    cr_assert_eq(number_of(same, "drift"), 0);
    assert_refused(run("sect diff old-* vs same-* --fail-above 10%%"), 3, "runs a side");
    assert_refused(run("sect diff old-* vs more-* --fail-above 10%%"), 1, "the total grew");
    assert_refused(run("sect diff old-* more-*"), 2, "OLD... vs NEW...");
}

#define GATE " --fail-above 50%%"

Test(diff, a_run_that_did_not_do_its_work_never_passes)
{
    run_ok("sect record -q -o old " WORK " 1 60 0 0; sect record -q -o paused --paused " WORK
           " 1 60 0 0");
    cr_assert_eq(run("sect record -q -o early sh -c \"" WORK " 1 20 0 0; exit 1\"").status, 1);
    run("LD_PRELOAD=$AGENT SECT_OUTPUT=crashed sh -c \"" WORK " 1 20 0 0; kill -SEGV \\$\\$\"");
    assert_refused(run("sect diff old paused" GATE), 3, "paused has no samples");
    assert_refused(run("sect diff paused paused" GATE), 3, "paused has no samples");
    assert_refused(run("sect diff old early" GATE), 3, "status 0 and early with 1");
    assert_refused(run("sect diff early old" GATE), 3, "status 1 and old with 0");
    run("LD_PRELOAD=$AGENT SECT_OUTPUT=bare sh -c \"" WORK " 1 20 0 0; exit 1\"");
    assert_refused(run("sect diff old bare" GATE), 3, "a process of bare exited with an error");
    outcome crashed = run("sect diff old crashed" GATE);
    cr_assert_eq(crashed.status, 3);
    assert_contains(crashed.err, "a process of crashed crashed");
}

/* The child of `brief` is too brief for the recording to warn of it. With the timer, no child is
 * sampled from outside. */
Test(diff, a_child_that_was_not_recorded_never_passes)
{
    run_ok(
        "for run in old-6 brief-30 long-200; do sect record -q -e timer -o ${run%%-*} sh -c \"" WORK
        " 1 20 0 0; LD_PRELOAD= " WORK " 1 ${run#*-} 0 0; :\"; done");
    assert_refused(run("sect diff old brief --drift 0" GATE), 3, "could not be recorded took");
    outcome result = run("sect diff old long" GATE);
    cr_assert_eq(result.status, 3, "%s", result.out);
    assert_contains(result.err, "long lacks programs that could not be recorded");
}

Test(diff, rebuilt_binary_does_not_move_inlined_code_between_rows)
{
    run_ok("cp " WORK " app && sect record -q -F 997 -o old ./app 1 0 50 150 && "
           "cp $PROGRAMS/compare/shapes app && cp " WORK " other && "
           "sect record -q -F 997 -o new ./other 1 0 50 150");
    json_t *result = run_json("sect diff old new --json");
    cr_assert_null(find_row(result, "third"));
    cr_assert_gt(reported("new", "third"), reported("new", "main"));
    cr_assert_float_eq(number_of(row_named(result, "main"), "old"), reported("old", "main"), 1e-9);
    /* A sample may also have fallen in some other code that is inlined there. */
    double folded = number_of(row_named(result, "main"), "new");
    cr_assert_geq(folded, reported("new", "main") + reported("new", "third") - 1e-9);
    cr_assert_leq(folded, number_of(result, "new") - reported("new", "second") + 1e-9);
}

/* The stripped program is the only module that the two runs do not share. */
static double unnamed_in(const char *recording)
{
    json_t *report = run_json("sect report %s --json", recording);
    double sum = 0;
    for (size_t i = 0; i < row_count(report); i++) {
        const char *name = string_of(row_at(report, i), "name");
        if (strstr(name, "one+0x") == name || strstr(name, "two+0x") == name)
            sum += number_of(row_at(report, i), "self");
    }
    return sum;
}

Test(diff, code_without_names_is_one_row_across_builds)
{
    run_ok("strip -o one " WORK " && strip -o two " WORK
           " && sect record -q -F 997 -o old ./one 1 60 60 0"
           " && sect record -q -F 997 -o new ./two 1 60 60 0");
    json_t *unnamed = row_named(run_json("sect diff old new --json"), "(unnamed)");
    assert_contains(string_of(row_at(run_json("sect diff old old --json --module one"), 0), "name"),
                    "one+0x");
    cr_assert_float_eq(number_of(unnamed, "old"), unnamed_in("old"), 1e-9);
    cr_assert_float_eq(number_of(unnamed, "new"), unnamed_in("new"), 1e-9);
}

Test(diff, refuses_what_it_cannot_compare)
{
    run_ok("sect record -q -o time true; sect record -q -o tree --sections-only true");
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

Test(diff, a_run_that_is_cut_short_never_passes)
{
    run_ok("cp -r $SOURCE/tests/fixtures/{recording,trace}-1 . && cp -r recording-1 recording && "
           "cp -r trace-1 trace"
           " && truncate --size=-5000 recording/*.process && truncate --size=-40 trace/*.blocks");
    for (const char *const *kind = (const char *[]){"recording", "trace", NULL}; *kind; kind++) {
        outcome result = run("sect diff %s-1 %s --fail-above 5%%", *kind, *kind);
        cr_assert_eq(result.status, 3, "%s", result.err);
        assert_contains(result.err, "is cut short: make it again");
    }
    run_ok("sect diff recording-1 recording");
}
