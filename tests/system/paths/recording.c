#include "base/macros.h"
#include "support/command.h"
#include "support/report.h"
#include "support/synthetic.h"
#include "support/truth.h"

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
    /* A step has no figure for turns in which no sample saw it. */
    return json_number_value(json_object_get(costs, "slowest")) -
           json_number_value(json_object_get(costs, "typical"));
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

/* In each turn, `load` and `solve` lie between two other steps. */
static const char *loop_text(const char *directory, bool do_they_swap)
{
    synthetic_process *app = synthetic_begin(directory, "app", 100);
    synthetic_thread(app, 100, "app");
    for (int turn = 0; turn < 100; turn++) {
        bool is_swapped = do_they_swap && turn % 2;
        const char *stacks[] = {"main;sum", is_swapped ? "main;load" : "main;solve",
                                is_swapped ? "main;solve" : "main;load", "main;parse"};
        for (size_t i = 0; i < COUNT_OF(stacks); i++)
            synthetic_run(app, (synthetic_samples){stacks[i], .count = 1});
        synthetic_turn(app, COUNT_OF(stacks));
    }
    synthetic_end(app, ENDING_EXIT);
    return run_ok("sect-paths hot %s | tr '\\n' ' '", directory).out;
}

Test(paths_recording, an_order_that_the_samples_do_not_tell_is_said_to_be_a_guess)
{
    assert_contains(loop_text("swapping", true), "the order of steps 2 and 3: it is guessed");
    const char *steady = loop_text("steady", false);
    assert_contains(steady, "sum → solve → load → parse");
    cr_assert_null(strstr(steady, "guessed"), "%s", steady);
}

Test(paths_recording, a_step_that_no_sample_of_the_slowest_turns_saw_has_no_time_in_them)
{
    synthetic_process *app = synthetic_begin("run", "app", 100);
    synthetic_thread(app, 100, "app");
    for (int turn = 0; turn < 100; turn++) {
        bool is_slow = turn % 10 == 5;
        synthetic_run(app, (synthetic_samples){"main;load", .count = is_slow ? 6 : 2});
        synthetic_run(app, (synthetic_samples){"main;parse", .count = is_slow ? 0 : 2});
        synthetic_turn(app, is_slow ? 6 : 4);
    }
    synthetic_end(app, ENDING_EXIT);
    json_t *loop =
        json_array_get(json_object_get(run_json("sect-paths hot run --json"), "paths"), 0);
    assert_near(excess_of(loop, "load"), 0.004, 1e-4, "what the slowest turns add");
    json_t *parse = json_array_get(json_object_get(loop, "step_costs"), step_named(loop, "parse"));
    assert_near(number_of(parse, "typical"), 0.002, 1e-4, "a typical turn");
    cr_assert_not(json_is_number(json_object_get(parse, "slowest")));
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
