/* What phases, counters and pauses do to a recording. */
#include "analysis/recording/recording.h"
#include "support/truth.h"

static void assert_count(const json_t *report, const char *phase, double count)
{
    assert_near(number_of(row_named(report, phase), "count"), count, 0, phase);
}

Test(markers, a_pause_leaves_out_every_threads_work)
{
    truth_record("", "markers pauses");
    json_t *report = truth_report("");
    cr_assert_null(find_row(report, "during"));
    assert_seconds(report, "before", "total", 0.1);
    assert_seconds(report, "after", "total", 0.2);
    assert_near(number_of(report, "total"), 0.3, seconds_tolerance(report, 0.3), "the total");
}

Test(markers, a_paused_start_keeps_nothing_until_the_program_resumes)
{
    truth_record("--paused", "markers pauses");
    json_t *report = truth_report("");
    cr_assert_null(find_row(report, "before"));
    cr_assert_null(find_row(report, "during"));
    assert_seconds(report, "after", "total", 0.2);
    assert_near(number_of(report, "total"), 0.2, seconds_tolerance(report, 0.2), "the total");
}

Test(markers, phases_are_counted_while_paused)
{
    truth_record("--paused", "markers nests");
    json_t *report = truth_report("--by phase");
    cr_assert_eq(number_of(report, "samples"), 0);
    assert_count(report, "load/parse", 6);
}

Test(markers, phases_nest_into_paths)
{
    truth_record("", "markers nests");
    json_t *report = truth_report("--by phase");
    assert_count(report, "load", 3);
    assert_count(report, "load/parse", 6);
    assert_count(report, "parse", 1);
    assert_seconds(report, "(none)", "self", 0.05);
    assert_seconds(report, "load", "self", 0.09);
    assert_seconds(report, "load", "total", 0.33);
    assert_seconds(report, "load/parse", "self", 0.24);
    assert_seconds(report, "parse", "self", 0.1);
}

Test(markers, a_phase_selects_its_samples_and_those_under_it)
{
    truth_record("", "markers nests");
    json_t *report = truth_report("--phase load");
    assert_seconds(report, "during", "total", 0.33);
    cr_assert_null(find_row(report, "before"));
    cr_assert_null(find_row(report, "after"));
}

Test(markers, wall_median_and_p99_are_those_that_the_program_timed)
{
    json_t *bounds = truth_of("", "markers sleeps"), *report = truth_report("--by phase");
    assert_count(report, "request", 200);
    for (const char **field = (const char *[]){"wall", "median", "p99", NULL}; *field; field++) {
        double low = number_of(json_array_get(bounds, 0), *field);
        double high = number_of(json_array_get(bounds, 1), *field);
        assert_near(number_of(row_named(report, "request"), *field), (low + high) / 2,
                    (high - low) / 2 + 1e-4 * high, *field);
    }
}

Test(markers, a_worker_takes_the_main_threads_phase_unless_it_has_its_own)
{
    truth_record("", "markers delegates");
    json_t *report = truth_report("--by phase");
    assert_seconds(report, "parallel", "self", 0.2);
    assert_seconds(report, "own", "self", 0.1);
    assert_count(report, "parallel", 1);
}

Test(markers, a_forked_child_stays_in_the_phase_and_does_not_count_it_again)
{
    truth_record("", "markers forks");
    json_t *report = truth_report("--by phase");
    assert_seconds(report, "outer", "self", 0.3);
    assert_seconds(report, "outer/child", "self", 0.1);
    assert_count(report, "outer", 1);
    assert_count(report, "outer/child", 1);
}

Test(markers, markers_in_a_hot_loop_are_counted_exactly_and_do_not_fill_the_disk)
{
    truth_record("", "markers hurries");
    assert_count(truth_report("--by phase"), "step", 2000000);
    run_ok("test $(cat rec/*.process | wc -c) -lt 2000000");
}

Test(markers, a_counter_keeps_each_value_in_order)
{
    truth_record("", "markers counts");
    failure why;
    recording *counted = recording_open("rec", &why);
    cr_assert(counted, "%s", why.text);
    cr_assert_eq(counted->values.count, 6);
    for (int i = 0; i < 6; i++) {
        cr_assert_str_eq(counted->values.items[i].name, i < 5 ? "queue" : "balance");
        cr_assert_eq(counted->values.items[i].value, i < 5 ? (i + 1) * 1.5 : -1e300);
    }
    recording_close(counted);
}
