/* Programs that never end: --duration and --keep, against a program that logs its own steps. */
#include <unistd.h>

#include "support/truth.h"

#define SERVICE "$PROGRAMS/waits/service steps"

/* What the steps that lie wholly inside the recording add up to, and those that touch it. */
typedef struct {
    double least, most;
} bounds;

static bounds steps_in(const json_t *report, const char *field)
{
    double from = number_of(report, "started"), to = from + number_of(report, "wall");
    const double rounding = 0.005; /* JSON's numbers have 12 digits. */
    json_t *steps = run_json("jq -s . steps");
    bounds sum = {0};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *step = json_array_get(steps, i);
        double start = number_of(step, "start"), end = number_of(step, "end");
        double amount = field ? number_of(step, field) : 1;
        sum.least += start > from + rounding && end < to - rounding ? amount : 0;
        sum.most += end > from - rounding && start < to + rounding ? amount : 0;
    }
    return sum;
}

static void assert_within(double found, bounds truth, double slack, const char *what)
{
    cr_assert(found >= truth.least - slack && found <= truth.most + slack,
              "%s is %g, and truly %g to %g", what, found, truth.least, truth.most);
}

/* A thread's CPU time is read at a sample, so each end can be off by an interval and a tick. */
#define READING_SECONDS 0.03

static void check_stopped(outcome result)
{
    cr_assert_eq(result.status, 7, "%s%s", result.out, result.err);
    const char *next = strstr(result.err, "Next: ");
    cr_assert(next && !strstr(next + 1, "Next: "), "one summary, and not:\n%s", result.err);
    json_t *report = run_json("sect report rec --json");
    cr_assert_eq(json_array_size(json_object_get(report, "warnings")), 0);
    cr_assert_null(find_row(report, "late"));
    assert_within(number_of(report, "total"), steps_in(report, "cpu"), READING_SECONDS, "CPU time");
    json_t *process = row_at(run_json("sect report rec --by process --json"), 0);
    cr_assert_str_eq(string_of(process, "ended"), "running");
}

Test(duration, the_report_comes_while_the_program_goes_on)
{
    check_stopped(run("sect record -o rec --duration 1s " SERVICE " early:rec/report.txt late:5"));
}

Test(duration, so_it_does_under_the_bare_preload)
{
    check_stopped(run("SECT_OUTPUT=rec SECT_DURATION=1s LD_PRELOAD=$AGENT " SERVICE
                      " early:rec/report.txt late:5"));
    json_t *report = run_json("sect report rec --by phase --json");
    cr_assert_float_eq(number_of(report, "wall"), 1, 0.5);
    json_t *step = row_named(report, "serve/step");
    assert_within(number_of(step, "count"), steps_in(report, NULL), 1, "steps");
}

Test(duration, a_sleeper_is_stopped_unwoken_and_later_programs_are_left_out)
{
    run_ok("mkfifo wake; (until [ -e rec/report.txt ]; do sleep 0.05; done; echo >wake) & "
           "sect record -q -o rec --duration 1s sh -c 'read -r line <wake; /bin/true; exec true'");
    json_t *report = run_json("sect report rec --by process --json");
    cr_assert_eq(row_count(report), 1);
    cr_assert_eq(json_array_size(json_object_get(report, "warnings")), 0);
    cr_assert_str_eq(string_of(row_at(report, 0), "ended"), "running");
}

Test(duration, a_program_that_ends_sooner_is_not_waited_for)
{
    run_ok("sect record -q -o rec --duration 1h true; "
           "SECT_OUTPUT=bare SECT_DURATION=1h LD_PRELOAD=$AGENT /bin/true 2>&1 | cat");
    cr_assert(json_is_true(json_object_get(run_json("sect report bare --json"), "complete")));
    assert_refused(run("sect record --duration soon true"), 2, "a duration");
}

/* Each step takes at least 18 ms, so the late ones outlast the stretch. */
#define TWO_STAGES SERVICE " early:40 late:80"

Test(keep, only_the_latest_stretch_is_read_with_its_own_totals_phases_and_waits)
{
    outcome result = run("sect record -o rec --keep 1s " TWO_STAGES);
    cr_assert_eq(result.status, 7);
    assert_contains(result.err, "sect: the last 1.");
    json_t *report = run_json("sect report rec --json");
    cr_assert_null(find_row(report, "early"));
    assert_within(number_of(report, "total"), steps_in(report, "cpu"), READING_SECONDS, "CPU time");
    cr_assert_geq(number_of(report, "wall"), 0.99);
    cr_assert_leq(number_of(report, "wall"), 1.25); /* A part, and the time of exiting. */
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_eq(json_array_size(json_object_get(report, "warnings")), 0);

    json_t *phases = run_json("sect report rec --by phase --json");
    assert_within(number_of(row_named(phases, "serve/step"), "count"), steps_in(phases, NULL), 1,
                  "steps");
    cr_assert_leq(number_of(row_named(phases, "serve"), "wall"), number_of(phases, "wall"));
    json_t *wall = run_json("sect report rec --cost wall --json");
    cr_assert_float_eq(number_of(wall, "total"), number_of(wall, "wall"), READING_SECONDS);
    json_t *waits = run_json("sect report rec --cost wait --phase serve --json");
    cr_assert_gt(number_of(row_named(waits, "rest"), "total"), 0);
    assert_contains(run_ok("sect timeline rec -m stages --csv").out, ",2");
}

Test(keep, it_is_readable_at_every_moment_and_its_files_stop_growing)
{
    run_ok(
        "SECT_OUTPUT=rec SECT_KEEP=500ms SECT_WAITS=1 SECT_QUIET=1 LD_PRELOAD=$AGENT " SERVICE
        " late:done & trap 'touch done' EXIT; "
        "until [ -e steps ] && [ $(wc -l <steps) -gt 40 ]; do sleep 0.1; done; "
        "until [ $(wc -l <steps) -gt 200 ]; do sect report rec --json >>reports; sleep 0.2; done;"
        "sect report rec --json >>reports; touch done; wait");
    json_t *reports = run_json("jq -s . reports");
    for (size_t i = 0; i < json_array_size(reports); i++) {
        json_t *warnings = json_object_get(json_array_get(reports, i), "warnings");
        cr_assert_eq(json_array_size(warnings), 1, "%s", json_dumps(warnings, 0));
        assert_contains(json_string_value(json_array_get(warnings, 0)), "still running");
    }
    /* Each of two logs has a page for each of 12 parts. The header, the markers and the pages with
     * modules stay. Without reuse, 57 parts would take 114 pages. */
    cr_assert_leq(strtol(run_ok("stat -c %%s rec/*.process").out, NULL, 10) / sysconf(_SC_PAGESIZE),
                  48);
}

Test(keep, the_files_of_processes_that_ended_long_ago_go)
{
    run_ok("sect record -q -o rec --keep 500ms sh -c '/bin/true & wait; "
           "while [ -n \"$(find rec -name \"$!.*\")\" ]; do sleep 0.2; done'");
    json_t *report = run_json("sect report rec --by process --json");
    cr_assert_null(find_row(report, "true"));
    cr_assert_eq(json_array_size(json_object_get(report, "warnings")), 0);
    assert_refused(run("sect record --keep 1m --sections-only true"), 2, "--keep");
}

Test(keep, it_holds_for_a_process_that_is_attached_to)
{
    require_perf_events();
    run_ok(SERVICE " early:rec/run early:40 late:80 & sect record -q -o rec --keep 1s -p $!");
    json_t *report = run_json("sect report rec --json");
    cr_assert_null(find_row(report, "early"));
    cr_assert_gt(number_of(row_named(report, "late"), "self"), 0);
    cr_assert_leq(number_of(report, "total"), number_of(report, "wall"));
    cr_assert_null(strstr(json_dumps(json_object_get(report, "warnings"), 0), "damaged"));
}
