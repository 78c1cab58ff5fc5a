/* Shares and totals, against workloads that time themselves. */
#include "support/truth.h"

/* About how often the kernel's tick comes, at its most common rate. */
enum { TICKS_PER_SECOND = 250 };

static void assert_shares_within(const json_t *truth, const char *by, double tolerance)
{
    json_t *report = run_json("sect report rec --json --by %s", by), *row;
    double total = number_of(truth, "total");
    assert_near(number_of(report, "total"), total, 0.03 * total, "the total");
    cr_assert_eq(number_of(report, "lost"), 0);

    size_t index, checked = 0;
    json_array_foreach(json_object_get(truth, "rows"), index, row) {
        if (strcmp(string_of(row, "by"), by) != 0)
            continue;
        const char *name = string_of(row, "name");
        assert_near(share_of(report, name, "total"), number_of(row, "seconds") / total, tolerance,
                    name);
        checked++;
    }
    cr_assert_geq(checked, 2);
}

/* `samples` is how many the run was meant to give: the report's own count is under test. */
static void assert_shares(const json_t *truth, const char *by, double samples)
{
    assert_shares_within(truth, by, truth_tolerance(samples));
}

static void assert_all_shares(const json_t *truth, double samples)
{
    assert_shares(truth, "function", samples);
    assert_shares(truth, "phase", samples);
    assert_shares(truth, "thread", samples);
}

Test(accuracy, shares_by_function_phase_and_thread_are_true)
{
    require_perf_events();
    assert_all_shares(truth_of("", "shares 5"), 5000);
    cr_assert_str_eq(string_of(truth_report(""), "source"), "task-clock");
}

Test(accuracy, the_timer_gives_true_shares)
{
    assert_all_shares(truth_of("-e timer", "shares 3"), 3 * TICKS_PER_SECOND);
    cr_assert_str_eq(string_of(truth_report(""), "source"), "timer");
}

/* Only ticks sample the kernel, and a crowded scheduler can run a thread between them for long. The
 * report then says so, and there are no shares to judge. */
static void require_ticks(void)
{
    json_t *report = truth_report("");
    const json_t *missed = find_row(report, "(not sampled: kernel, between ticks)");
    if (missed && number_of(missed, "share") > 0.02 && number_of(missed, "share") < 0.75)
        cr_skip_test("the machine is so crowded that the kernel's ticks missed the program");
}

static void assert_kernel_time(const char *flags, const char *workload, double seconds)
{
    json_t *truth = truth_of(flags, workload), *report = truth_report("");
    double samples = seconds * TICKS_PER_SECOND, tolerance = truth_tolerance(samples);
    double system = number_of(truth, "system") / number_of(truth, "total");
    cr_assert_gt(system, 0.5, "the workload spent only %.2f of its time in the kernel", system);
    require_ticks();
    assert_shares(truth, "function", samples);
    assert_near(number_of(report, "system") / number_of(report, "total"), system, tolerance,
                "the kernel's share");
    assert_near(share_of(report, "computes", "system"), 0, 0.02, "the kernel's share in computes");

    json_t *caller = truth_report("--function asks_much");
    assert_near(number_of(caller, "system") / number_of(report, "total"), system * 0.6 / 0.85,
                tolerance, "the kernel's share under asks_much");
}

Test(accuracy, system_calls_are_charged_to_their_callers)
{
    assert_kernel_time("", "kernel 3 calls", 3);
}

Test(accuracy, page_faults_are_charged_to_their_callers)
{
    assert_kernel_time("", "kernel 2 faults", 2);
}

Test(accuracy, the_timer_charges_system_calls_to_their_callers)
{
    assert_kernel_time("-e timer", "kernel 2 calls", 2);
}

Test(accuracy, the_timer_charges_page_faults_to_their_callers)
{
    assert_kernel_time("-e timer", "kernel 2 faults", 2);
}

/* In the next two, samples fall as if at random, so each margin is five standard errors. */
Test(accuracy, work_in_step_with_the_period_gets_true_shares)
{
    require_perf_events();
    assert_shares(truth_of("-F 3000", "lockstep 5 3000"), "function", 15000);
}

Test(accuracy, threads_shorter_than_the_period_get_true_shares)
{
    require_perf_events();
    assert_shares_within(truth_of("", "brief_threads 9"), "function", 0.03);
}

static void assert_sample_count(double expected, double error)
{
    assert_near(number_of(truth_report(""), "samples"), expected, error * expected, "the count");
}

Test(accuracy, a_low_frequency_gives_few_samples_and_the_same_total)
{
    assert_shares(truth_of("-F 100", "shares 1.5"), "function", 150);
    assert_sample_count(150, 0.15);
}

Test(accuracy, a_high_frequency_gives_true_shares)
{
    require_perf_events();
    assert_all_shares(truth_of("-F 10000", "shares 1"), 10000);
    assert_sample_count(10000, 0.1);
}

Test(accuracy, a_period_is_in_nanoseconds_of_cpu_time)
{
    require_perf_events();
    assert_shares(truth_of("--period 500000", "shares 1"), "function", 2000);
    assert_sample_count(2000, 0.1);
}

static void assert_faults(const char *flags, double error)
{
    require_perf_events();
    json_t *truth = truth_of(flags, "faults"), *report = truth_report("");
    cr_assert_str_eq(string_of(report, "event"), "page-faults");
    assert_near(number_of(report, "total"), number_of(truth, "total"), 800, "the total");
    assert_near(number_of(row_named(report, "faults_often"), "self"), 60000, error, "faults_often");
    assert_near(number_of(row_named(report, "faults_seldom"), "self"), 20000, error,
                "faults_seldom");
}

Test(accuracy, page_faults_at_a_frequency_add_up_to_their_number)
{
    assert_faults("-e page-faults -F 5000", 1600);
}

Test(accuracy, page_faults_at_a_period_add_up_to_their_number)
{
    assert_faults("-e page-faults --period 100", 300);
    assert_sample_count(800, 0.02);
}
