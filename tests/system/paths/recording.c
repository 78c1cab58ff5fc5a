#include "support/command.h"
#include "support/report.h"

enum { TURNS = 40 };

static json_t *assert_cycle(const json_t *result, size_t row)
{
    cr_assert_str_eq(string_of(result, "kind"), "sampled");
    json_t *cycle = json_array_get(json_object_get(result, "paths"), row);
    cr_assert(cycle);
    cr_assert_str_eq(string_of(cycle, "path"), "read_input → parse → solve");
    cr_assert_eq(number_of(cycle, "rank"), 1);
    cr_assert(number_of(cycle, "count") >= 0.9 * TURNS && number_of(cycle, "count") <= TURNS,
              "%g turns", number_of(cycle, "count"));
    cr_assert_float_eq(number_of(cycle, "cpu"), 0.0305, 0.003);
    /* A busy machine only stretches it. */
    cr_assert_geq(number_of(cycle, "period"), 0.028);
    return cycle;
}

Test(paths_recording, a_planted_cycle_is_found_with_no_markers)
{
    run_ok("sect record -q -o run \"$PROGRAMS/paths/cycle\" %d", TURNS);
    json_t *result = run_json("sect-paths hot run --json"), *cycle = assert_cycle(result, 0);
    cr_assert_geq(number_of(result, "coverage"), 0.85);
    json_t *threads = run_json("sect report run --by thread --json");
    cr_assert_eq(number_of(cycle, "tid"), number_of(row_at(threads, 0), "tid"));
    cr_assert_eq(number_of(result, "weight"), number_of(threads, "samples"));

    outcome newest = run_ok("true | sect paths hot");
    assert_contains(newest.err, "reading run, the newest recording");
    assert_contains(newest.out, "Sampled: ");
    assert_contains(run_ok("mkfifo silent; sect-paths hot <>silent").out, "Sampled: ");
    assert_contains(run_ok("sect-paths find run --pattern 'parse solve'").out, "parse → solve");
    run_ok("sect-paths hot run --path 1 | sed -n 's/^Next: //p' | sh | grep ' cycle.c:[0-9]'");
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
