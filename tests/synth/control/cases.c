#include "synth/control/cases.h"

#include "support/command.h"

TestSuite(cases, .init = enter_scratch);

static solved_case case_of(double cpu, double faults, double offset)
{
    solved_case solved = {metrics_absent(), {{[METRIC_CPU] = offset}}};
    solved.targets.of[METRIC_CPU] = cpu;
    solved.targets.of[METRIC_FAULTS] = faults;
    return solved;
}

static void retain(case_base *base, solved_case solved)
{
    cases_retain(base, &solved, NULL);
}

/* By raw distance the faults would decide, and the second would be nearest. */
Test(cases, nearness_is_in_standard_scores_among_cases_with_the_same_metrics)
{
    case_base base = {0};
    retain(&base, case_of(0.1, 11000, 1));
    retain(&base, case_of(0.9, 10000, 2));
    retain(&base, case_of(0.5, 90000, 3));
    solved_case asked = case_of(0.1, 10000, 0), other = asked;
    other.targets.of[METRIC_SYSTEM] = 0;
    retain(&base, other);
    cr_assert_eq(cases_nearest(&base, &asked.targets)->offsets.of[METRIC_CPU], 1);
    asked.targets.of[METRIC_IPC] = 1;
    cr_assert_null(cases_nearest(&base, &asked.targets));
    cases_free(&base);
}

static size_t count_kept(const char *meter)
{
    case_base base;
    cases_open(&base, "a/b", meter);
    size_t count = base.cases.count;
    cases_free(&base);
    return count;
}

Test(cases, the_newest_are_kept_between_runs_under_their_key_alone)
{
    case_base base;
    failure why;
    cases_open(&base, "a/b", "os");
    for (int i = 0; i < MAX_CASES + 5; i++)
        retain(&base, case_of(0.5, i, 0.25));
    cr_assert(cases_save(&base, &why), "%s", why.text);
    cases_free(&base);

    cases_open(&base, "a/b", "os");
    cr_assert_eq(base.cases.count, MAX_CASES);
    cr_assert_eq(base.cases.items[0].targets.of[METRIC_FAULTS], 5);
    cr_assert_eq(base.cases.items[0].offsets.of[METRIC_CPU], 0.25);
    cases_free(&base);
    cr_assert_eq(count_kept("pmu"), 0);
    run_ok("sed -i 's/generators [0-9]*/generators 0/' a/b/*");
    cr_assert_eq(count_kept("os"), 0);
    run_ok("truncate -s 500 a/b/*");
    cr_assert_eq(count_kept("os"), 0);
}
