#include <math.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"

static double number_at(const json_t *list, size_t index)
{
    const json_t *value = json_array_get(list, index);
    cr_assert(json_is_number(value) || json_is_null(value));
    return json_is_null(value) ? NAN : json_number_value(value);
}

static json_t *item_of(const json_t *object, const char *list, size_t index)
{
    json_t *item = json_array_get(json_object_get(object, list), index);
    cr_assert(item, "no item %zu in '%s'", index, list);
    return item;
}

static size_t length_of(const json_t *object, const char *list)
{
    return json_array_size(json_object_get(object, list));
}

/* `expected` is a list of numbers and "null", with spaces between. */
static void assert_series(const json_t *result, size_t index, const char *name,
                          const char *expected)
{
    const json_t *series = item_of(result, "series", index);
    cr_assert_str_eq(string_of(series, "name"), name);
    size_t point = 0;
    for (; *expected; point++, expected += strspn(expected, " ")) {
        double value = number_at(item_of(series, "points", point), 2);
        cr_assert(*expected == 'n' ? isnan(value) : fabs(value - strtod(expected, NULL)) < 0.011,
                  "point %zu of %s is %g, and not the first of: %s", point, name, value, expected);
        expected += strcspn(expected, " ");
    }
    cr_assert_eq(length_of(series, "points"), point);
}

/* main loads, sleeps and solves on CPU 0; a worker sums for half of that time on CPU 1. */
static void make_recording(const char *worker)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 100);
    unsigned load = synthetic_phase(app, "load", 0), solve = synthetic_phase(app, "solve", 0);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){"main;load;parse", 200, .phase = load});
    synthetic_sleep(app, 250);
    synthetic_run(app, (synthetic_samples){"main;solve", 150, .phase = solve, .in_kernel = 1});
    synthetic_thread(app, 101, worker);
    synthetic_sleep(app, 450);
    synthetic_run(app, (synthetic_samples){"sum", 100, .cpu = 1});
    synthetic_end(app, ENDING_EXIT);
}

Test(timeline, splits_and_filters)
{
    make_recording("worker");
    json_t *result = run_json("sect timeline run.sect --json");
    assert_series(result, 0, "app", "1 1 0 0 0.5 1");
    assert_series(result, 1, "worker", "0 0 0 0 0.5 0.5");
    cr_assert_eq(number_of(item_of(result, "series", 1), "tid"), 101);
    cr_assert_str_eq(string_of(item_of(result, "series", 1), "basis"), "counted");

    assert_series(run_json("sect timeline --json --by process --interval 200ms"), 0, "app",
                  "1 0 1.25");
    assert_series(run_json("sect timeline --json --by cpu"), 1, "CPU 1", "0 0 0 0 0.5 0.5");
    assert_series(run_json("sect timeline --json --by all --function parse"), 0, "(all)",
                  "1 1 0 0 0 0");
    assert_series(run_json("sect timeline --json --thread app --from 150ms --to 250ms"), 0, "app",
                  "0.5");
    result = run_json("sect timeline --json --by phase --phase solve --metric system/wall");
    assert_series(result, 0, "solve", "null null null null 0.5 1");
    cr_assert_str_eq(string_of(item_of(result, "series", 0), "basis"), "sampled");
}

Test(timeline, a_phases_overall_value_does_not_depend_on_the_slices)
{
    make_recording("worker");
    const char *const choices[] = {"--by phase --phase load", "--phase load --interval 130ms",
                                   "--by cpu --phase load --interval 1s",
                                   "--by all --phase load --interval 70ms"};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        json_t *series =
            item_of(run_json("sect timeline --json -m wall %s", choices[i]), "series", 0);
        cr_expect_float_eq(number_of(series, "overall"), 0.2, 0.002, "%s", choices[i]);
    }
    json_t *result = run_json("sect timeline --json --phase solve --thread app --interval 1s");
    cr_assert_float_eq(number_of(item_of(result, "series", 0), "overall"), 1, 0.011);
}

Test(timeline, unsampled_work_beside_a_sleep_does_not_hide_it)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 1);
    synthetic_thread(app, 1, "app");
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 100});
    synthetic_sleep(app, 290);
    synthetic_run_unsampled(app, 10);
    synthetic_run(app, (synthetic_samples){.stack = "main;sum", .count = 100});
    synthetic_end(app, ENDING_EXIT);
    assert_contains(run_ok("sect timeline -m cpu/wall --interval 100ms").out, "█···█");
}

Test(timeline, sleep_shows_and_what_is_unknown_is_a_gap)
{
    make_recording("worker");
    json_t *result = run_json("sect timeline --json -m asleep/wall -m wall/cpu -m faults -m rss");
    assert_series(result, 0, "app", "0 0 1 1 0.5 0");
    cr_assert(isnan(number_at(item_of(item_of(result, "series", 1), "points", 3), 2)));
    cr_assert(isnan(number_at(item_of(item_of(result, "series", 2), "points", 0), 2)));
    assert_series(result, 3, "app", "null null null null null null");
    assert_contains(run_ok("sect timeline --interval 100ms").out, "██··▄█");
    assert_contains(run_ok("sect timeline --csv -m wall/cpu").out, ",0.3,0.4,\n");
}

Test(timeline, names_stay_text)
{
    make_recording("=\033[2J,\"\xff");
    cr_assert_null(strchr(run_ok("sect timeline; sect timeline --correlate -m cpu").out, '\033'));
    assert_contains(run_ok("sect timeline --csv").out, "\n\"'=\\x1b[2J,\"\"\\xff\",100,101,");
    cr_assert_eq(length_of(run_json("sect timeline --json"), "series"), 2);
}

Test(timeline, refuses_with_the_remedy)
{
    make_recording("worker");
    assert_refused(run("sect timeline run.sect -m cpu/cycles"), 1,
                   "column 5: this recording has no 'cycles'; the names here are wall, cpu");
    assert_refused(run("sect timeline run.sect --interval 1ns"), 1, "longer --interval");
    assert_refused(run("sect timeline run.sect --interval 0"), 2, "--interval cannot be 0");
    assert_refused(run("sect timeline run.sect --by cpu -m asleep"), 1, "takes no samples");
    assert_refused(run("sect timeline run.sect --correlate --find-phases"), 2, "give one");
    assert_refused(run("sect timeline run.sect --share-with absent"), 1, "absent");
    run_ok("sect record -q --sections-only -o tree.sect true");
    assert_refused(run("sect timeline tree.sect"), 1, "--sections-only");
}

Test(timeline, ranks_correlations_and_says_what_is_constant)
{
    make_recording("worker");
    const char *command = "sect timeline --correlate --interval 100ms -m cpu -m 1-cpu -m wall";
    json_t *result = run_json("%s --json", command), *first = item_of(result, "correlations", 0);
    cr_assert_str_eq(string_of(first, "b_metric"), "1-cpu");
    cr_assert_float_eq(number_of(first, "pearson"), -1, 1e-9);
    cr_assert_str_eq(string_of(item_of(result, "correlations", 1), "undefined"), "b is constant");
    assert_contains(run_ok("%s", command).out, "constant in a pair's slices: wall");

    /* Of 1 1 0 0 .5 1 and 0 0 0 0 .5 .5. */
    first = item_of(run_json("sect timeline --correlate --interval 100ms -m cpu --json"),
                    "correlations", 0);
    cr_assert_float_eq(number_of(first, "pearson"), (1 / 6.0) / sqrt(29 / 24.0 / 3), 0.02);
    cr_assert_eq(number_of(first, "b_tid"), 101);
}

Test(timeline, pairs_phases_that_fit_the_machine)
{
    make_recording("worker");
    json_t *result = run_json("sect timeline run.sect --share-with run.sect --cores 2 --json");
    cr_assert_str_eq(string_of(result, "basis"), "estimated");
    json_t *best = item_of(result, "pairs", 0), *worst = item_of(result, "pairs", 3);
    cr_assert(!strcmp(string_of(best, "a_name"), "load") &&
              !strcmp(string_of(best, "b_name"), "load"));
    cr_assert_str_eq(string_of(best, "fit"), "good");
    cr_assert_str_eq(string_of(worst, "fit"), "poor");
    cr_assert_float_eq(number_of(worst, "slowdown"), 250.0 / 150, 0.02);
    assert_contains(run_ok("sect timeline run.sect --share-with run.sect").out, "estimate");
}

Test(timeline, phases_differ_by_their_callers_and_end_at_a_sleep)
{
    synthetic_process *app = synthetic_begin("run.sect", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_run(app, (synthetic_samples){"main;load;sum", .count = 213});
    synthetic_run(app, (synthetic_samples){"main;solve;sum", .count = 300});
    synthetic_sleep(app, 400);
    synthetic_run(app, (synthetic_samples){"main;load;load;load;sum", .count = 120});
    synthetic_end(app, ENDING_EXIT);
    json_t *result = run_json("sect timeline --find-phases --json");
    static const struct {
        const char *name;
        double start, end;
    } truth[] = {{"load", 0, 0.213}, {"solve", 0.213, 0.513}, {"load", 0.913, 1.033}};
    cr_assert_eq(length_of(result, "stretches"), COUNT_OF(truth));
    for (size_t i = 0; i < COUNT_OF(truth); i++) {
        json_t *stretch = item_of(result, "stretches", i);
        cr_assert_str_eq(string_of(stretch, "name"), truth[i].name);
        cr_assert_float_eq(number_of(stretch, "start"), truth[i].start, 0.002);
        cr_assert_float_eq(number_of(stretch, "end"), truth[i].end, 0.002);
    }
}

/* Records 'stages', and gives its account, with when it began by the recording's clock. */
static json_t *record_stages(const char *stages, double *offset)
{
    json_t *truth = run_json("sect record -q -o run.sect $PROGRAMS/stages %s", stages);
    const char *origin =
        run_ok("od -An -tu8 -N8 -j%zu run.sect/*.process", offsetof(process_header, start_ns)).out;
    *offset = number_of(truth, "start") - strtod(origin, NULL) / 1e9;
    return truth;
}

/* Moments are about a millisecond of CPU time apart. */
static double cpu_until(const json_t *truth, double time)
{
    double cpu = number_at(item_of(truth, "moments", 0), 1);
    for (size_t i = 1; i < length_of(truth, "moments"); i++)
        if (number_at(item_of(truth, "moments", i), 0) <= time)
            cpu = number_at(item_of(truth, "moments", i), 1);
    return cpu;
}

Test(timeline, each_slice_has_the_load_that_the_program_measured)
{
    double offset;
    json_t *truth = record_stages("c.45 i.5 d.45 g.35", &offset);
    json_t *series =
        item_of(run_json("sect timeline -m cpu/wall --interval 100ms --json"), "series", 0);
    double end = number_at(item_of(truth, "moments", length_of(truth, "moments") - 1), 0);
    size_t checked = 0;
    for (size_t i = 0; i < length_of(series, "points"); i++) {
        const json_t *point = item_of(series, "points", i);
        double from = number_at(point, 0) - offset, to = number_at(point, 1) - offset;
        if (from < 0 || to > end)
            continue;
        double load = (cpu_until(truth, to) - cpu_until(truth, from)) / 0.1;
        cr_assert_float_eq(number_at(point, 2), load, 0.05, "%g and not %g at %g",
                           number_at(point, 2), load, from);
        checked++;
    }
    cr_assert_geq(checked, 15);
}

Test(timeline, finds_the_stages_of_a_real_program)
{
    double offset;
    json_t *truth = record_stages("c.6 g.6 i.6 c.6", &offset);
    json_t *result = run_json("sect timeline --find-phases --shortest 200ms --json");
    size_t stage = 0;
    const char *last = "";
    for (size_t i = 0; i < length_of(result, "stretches"); i++) {
        json_t *stretch = item_of(result, "stretches", i);
        if (strcmp(string_of(stretch, "name"), last) == 0)
            continue; /* A busy machine can hold up a sleep for long. */
        last = string_of(stretch, "name");
        cr_assert_str_eq(last, string_of(row_at(truth, stage), "name"));
        /* Two intervals, in CPU time so that a busy machine does not stretch them. */
        cr_assert_float_eq(cpu_until(truth, number_of(stretch, "start") - offset),
                           cpu_until(truth, number_of(row_at(truth, stage), "start")), 0.02);
        stage++;
    }
    cr_assert_eq(stage, row_count(truth));
}

Test(timeline, a_steady_program_has_one_phase)
{
    run_ok("sect record -q -o run.sect $PROGRAMS/stages m1");
    cr_assert_eq(length_of(run_json("sect timeline --find-phases --json"), "phases"), 1);
}

Test(timeline, counters_hold_and_faults_fall_in_their_stage)
{
    double offset;
    json_t *truth = record_stages("d.2 t.4 d.2", &offset);
    json_t *result = run_json("sect timeline -m stage -m faults -m rss --interval 20ms --json");
    json_t *stages = item_of(result, "series", 0), *faults = item_of(result, "series", 1);
    double touched = 0, elsewhere = 0;
    for (size_t i = 0; i < length_of(stages, "points"); i++) {
        const json_t *point = item_of(stages, "points", i);
        double end = number_at(point, 1) - offset, stage = 0;
        for (size_t row = 0; row < row_count(truth); row++)
            stage += number_of(row_at(truth, row), "start") < end;
        /* The counter is set just after its stage begins. */
        cr_assert(!stage || number_at(point, 2) == stage || number_at(point, 2) == stage - 1);
        bool is_near = stage > 1 && end < number_of(row_at(truth, 2), "start") + 0.1;
        *(is_near ? &touched : &elsewhere) += fmax(number_at(item_of(faults, "points", i), 2), 0);
    }
    cr_assert_eq(number_of(stages, "overall"), 3);
    cr_assert_gt(touched, 2 * elsewhere);
    cr_assert_gt(number_of(item_of(result, "series", 2), "overall"), 1e5);
}
