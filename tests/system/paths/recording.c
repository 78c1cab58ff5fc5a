#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"

enum { TURNS = 24 };

static json_t *assert_cycle(const json_t *result, size_t row)
{
    cr_assert_str_eq(string_of(result, "kind"), "sampled");
    json_t *cycle = json_array_get(json_object_get(result, "paths"), row);
    cr_assert(cycle);
    cr_assert_str_eq(string_of(cycle, "path"), "read_input → parse → solve");
    cr_assert_eq(number_of(cycle, "rank"), 1);
    cr_assert(number_of(cycle, "count") >= 0.8 * TURNS && number_of(cycle, "count") <= TURNS,
              "%g turns", number_of(cycle, "count"));
    cr_assert_float_eq(number_of(cycle, "cpu"), 0.0605, 0.006);
    /* A busy machine only stretches it. */
    cr_assert_geq(number_of(cycle, "period"), 0.052);
    return cycle;
}

Test(paths_recording, a_planted_cycle_is_found_with_no_markers)
{
    run_ok("sect record -q -o run \"$PROGRAMS/paths/cycle\" %d", TURNS);
    json_t *result = run_json("sect-paths hot run --json"), *cycle = assert_cycle(result, 0);
    cr_assert_geq(number_of(result, "coverage"), 0.75);
    json_t *threads = run_json("sect report run --by thread --json");
    cr_assert_eq(number_of(cycle, "tid"), number_of(row_at(threads, 0), "tid"));
    cr_assert_eq(number_of(result, "weight"), number_of(threads, "samples"));

    outcome newest = run_ok("true | sect paths hot");
    assert_contains(newest.err, "reading run, the newest recording");
    assert_contains(newest.out, "Sampled: ");
    assert_contains(run_ok("mkfifo silent; sect-paths hot <>silent").out, "Sampled: ");
    assert_contains(run_ok("sect-paths find run --pattern 'parse solve'").out, "parse → solve");
    run_ok("sect-paths hot run --path 1 | sed -n 's/^Next: //p' | sh | grep ' cycle.c:[0-9]'");
    assert_contains(run_ok("sect-paths hot run --function start_up").out, "Nothing repeats");
    assert_contains(run_ok("sect-paths hot run --function solve").out, "higher -F");
    assert_refused(run("sect-paths hot run --window 1:2"), 2, "--from");
    assert_refused(run("sect-paths hot run --thread nobody"), 1, "no thread");
}

Test(paths_recording, a_cycle_in_two_processes_is_one_path_with_two_rows)
{
    run_ok("sect record -q -o run sh -c '\"$0\" %d & \"$0\" %d; wait' \"$PROGRAMS/paths/cycle\"",
           TURNS, TURNS);
    json_t *result = run_json("sect-paths hot run --json");
    cr_assert_neq(number_of(assert_cycle(result, 0), "tid"),
                  number_of(assert_cycle(result, 1), "tid"));
    assert_contains(run_ok("sect-paths hot run").out, "2 threads  ");
}

/* The index of the one step whose name starts so. */
static size_t step_named(const json_t *path, const char *start)
{
    const json_t *steps = json_object_get(path, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (strncmp(json_string_value(json_array_get(steps, i)), start, strlen(start)) == 0)
            return i;
    cr_assert_fail("no step %s in %s", start, string_of(path, "path"));
    return 0;
}

static double excess_of(const json_t *path, const char *step)
{
    json_t *costs = json_array_get(json_object_get(path, "step_costs"), step_named(path, step));
    return number_of(costs, "slowest") - number_of(costs, "typical");
}

Test(paths_recording, an_event_loop_faster_than_the_samples_has_its_order_period_and_slow_step)
{
    enum { REQUESTS = 900 };
    char *rest;
    outcome printed = run_ok("sect record -q -o run \"$PROGRAMS/paths/event_loop\" %d", REQUESTS);
    double short_turn = strtod(printed.out, &rest), long_turn = strtod(rest, NULL);
    json_t *result = run_json("sect-paths hot run --cost wall --json");
    json_t *loop = json_array_get(json_object_get(result, "paths"), 0);
    /* On a crowded machine, too few looks see the sleep to tell it from the steps before. */
    cr_assert(step_named(loop, "parse") < step_named(loop, "execute") &&
                  step_named(loop, "execute") < step_named(loop, "reply") &&
                  step_named(loop, "commit") < step_named(loop, "reply"),
              "%s", string_of(loop, "path"));
    assert_contains(string_of(loop, "path"), "sleep[sleep]");
    /* Eight turns pass before any is logged, and each takes over half the spacing of the log. */
    cr_assert(number_of(loop, "count") >= REQUESTS - 14 && number_of(loop, "count") < REQUESTS,
              "%g turns", number_of(loop, "count"));
    cr_assert(number_of(loop, "period") >= 0.99 * short_turn &&
                  number_of(loop, "period") <= 1.01 * long_turn,
              "%g is not from %g to %g", number_of(loop, "period"), short_turn, long_turn);

    loop = json_array_get(
        json_object_get(run_json("sect-paths hot run --cost cpu --json"), "paths"), 0);
    cr_assert_gt(excess_of(loop, "execute"),
                 MAX(excess_of(loop, "parse"), excess_of(loop, "reply")));
    const char *text = run_ok("sect-paths hot run --cost cpu | tr '\\n' ' '").out;
    assert_contains(text, "An event loop");
    assert_contains(text, "grows most is execute");
}

Test(paths_recording, calls_of_libraries_and_waits_are_steps_of_own_code)
{
    run_ok("sect record -q -o run \"$PROGRAMS/paths/calls_libraries\"");
    json_t *result = run_json("sect-paths hot run --json");
    cr_assert_str_eq(string_of(result, "cost"), "wall");
    json_t *cycle = json_array_get(json_object_get(result, "paths"), 0);
    const char *steps = string_of(cycle, "path");
    for (const char **part = (const char *[]){"main/", "generate", "sort", "[sleep]", NULL}; *part;
         part++)
        assert_contains(steps, *part);
    cr_assert_null(strstr(steps, "introsort"), "%s", steps);
    cr_assert_geq(number_of(cycle, "period"), 0.1);
    run_ok(
        "sect-paths hot run --path 1 | sed -n 's/^Next: //p' | sh | grep ' calls_libraries.cc:'");
}
