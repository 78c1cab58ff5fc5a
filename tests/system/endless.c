/* Programs that never end: --duration, against a program that logs its own steps. */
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
