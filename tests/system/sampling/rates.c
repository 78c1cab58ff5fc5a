/* A long run, in which the agent slows down. */
#include <math.h>

#include "support/synthetic.h"
#include "support/truth.h"

#define RUN(process, ...) synthetic_run(process, (synthetic_samples){.stack = __VA_ARGS__})

/* 4 s in 'load' at 1,000 samples a second. Then 40 s at 20 a second, in which 'solve' has
 * `solve_part` of every 10 samples and 'sum' the rest. */
static void write_long(const char *directory, unsigned solve_part)
{
    synthetic_process *app = synthetic_begin(directory, "app", 100);
    synthetic_thread(app, 100, "app");
    RUN(app, "main;load", 4000);
    synthetic_slow_down(app, 50, 500);
    for (int i = 0; i < 80; i++) {
        RUN(app, "main;solve", solve_part);
        RUN(app, "main;sum", 10 - solve_part);
    }
    synthetic_end(app, ENDING_EXIT);
}

Test(rates, shares_follow_the_time_and_errors_the_coarse_samples)
{
    write_long("rec", 5);
    json_t *report = truth_report("");
    assert_near(number_of(report, "total"), 44, 1e-6, "the total");
    assert_near(share_of(report, "load", "self"), 4 / 44.0, 1e-9, "the share of load");
    assert_near(share_of(report, "solve", "self"), 20 / 44.0, 1e-9, "the share of solve");
    /* A binomial over the 800 late samples, which are 40 s of the 44. */
    double error = 1.96 * sqrt(0.25 / 800) * 40 / 44;
    assert_near(number_of(row_named(report, "solve"), "error"), error, error / 20, "its error");
    assert_contains(run_ok("sect report rec | tr -s '\\n ' ' '").out, "from 1000 down to 20 times");
    assert_near(number_of(run_json("sect top rec --json"), "total"), 44, 1e-6, "the total of top");
}

/* The 300 ms are six late samples, and would be far beyond chance at the first rate. */
Test(rates, a_gap_of_a_few_coarse_samples_is_chance)
{
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_slow_down(app, 50, 500);
    RUN(app, "main;sum", 20, .missed_ms = 300);
    synthetic_end(app, ENDING_EXIT);
    assert_near(number_of(row_named(truth_report(""), "sum"), "self"), 1.3, 1e-6, "sum");
}

static bool is_significant(unsigned extra_samples)
{
    run_ok("rm -rf new");
    synthetic_process *app = synthetic_begin("new", "app", 100);
    synthetic_thread(app, 100, "app");
    RUN(app, "main;load", 4000);
    synthetic_slow_down(app, 50, 500);
    for (unsigned i = 0; i < 400; i++) {
        RUN(app, "main;solve", 1 + (i < extra_samples));
        RUN(app, "main;sum", 1);
    }
    synthetic_end(app, ENDING_EXIT);
    json_t *row = row_named(run_json("sect diff old new --drift 0 --json"), "solve");
    return json_is_true(json_object_get(row, "significant"));
}

/* One second more would be a thousand samples at the first rate, and is twenty here. */
Test(rates, a_diff_judges_by_the_samples_that_there_are)
{
    write_long("old", 5);
    cr_assert_not(is_significant(20));
    cr_assert(is_significant(200));
}

/* A server that is on a CPU for half of the time, in bursts far shorter than its samples are apart.
 */
Test(rates, the_timeline_invents_no_pauses_between_coarse_samples)
{
    synthetic_process *app = synthetic_begin("rec", "app", 100);
    synthetic_thread(app, 100, "app");
    synthetic_slow_down(app, 50, 500);
    for (int i = 0; i < 40; i++) {
        synthetic_sleep(app, 50);
        RUN(app, "main;sum", 1, .sleeps = 100);
    }
    synthetic_end(app, ENDING_EXIT);
    json_t *fine = run_json("sect timeline rec --json -m cpu/wall --interval 100ms --to 4s");
    json_t *points = json_object_get(json_array_get(json_object_get(fine, "series"), 0), "points");
    for (size_t i = 0; i < 40; i++)
        assert_near(json_number_value(json_array_get(json_array_get(points, i), 2)), 0.5, 0.01,
                    "cpu");
    assert_contains(json_dumps(json_object_get(fine, "notes"), 0), "slices are finer");

    fine = run_json("sect timeline rec --json -m cpu/wall --interval 10ms --to 4s");
    points = json_object_get(json_array_get(json_object_get(fine, "series"), 0), "points");
    for (size_t i = 0; i < 400; i++)
        cr_assert_gt(json_number_value(json_array_get(json_array_get(points, i), 2)), 0.25);
    cr_assert_null(strstr(run_ok("sect timeline rec").out, "slices are finer"));
}
