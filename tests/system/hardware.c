/* Counters, against a workload that does known numbers of faults and instructions. Faults take the
 * same path as the processor's events, and every machine counts them. */
#include <math.h>

#include "support/command.h"
#include "support/report.h"

#define RECORD "sect record -q -o rec "
#define COUNTED " -- $PROGRAMS/counted "
#define FAULTS "--counters major-faults,Page-Faults "

static const double unit_faults = 4000, unit_instructions = 100e6;

static void require_event(const char *name)
{
    outcome trial = run("sect record -q -o trial -e %s -- true", name);
    if (trial.status)
        cr_skip_test("%.*s", (int)strcspn(trial.err, "\n"), trial.err);
}

static json_t *report_by(const char *view)
{
    return run_json("sect report rec --json --by %s", view);
}

static void assert_close(const json_t *row, const char *field, double expected, double error)
{
    double value = number_of(row, field);
    cr_assert(fabs(value / expected - 1) <= error, "%s of %s is %g, not %g", field,
              json_string_value(json_object_get(row, "name")), value, expected);
}

static void assert_by_thread(const char *event, double unit, double error)
{
    json_t *report = report_by("thread");
    assert_close(row_named(report, "minor"), event, unit, error);
    assert_close(row_at(report, 0), event, 3 * unit, error);
}

/* A phase has the counts of the intervals that lie inside it. */
static void assert_by_phase(const char *event, double unit)
{
    json_t *row = row_named(report_by("phase"), "greater");
    cr_assert_gt(number_of(row, "counter_coverage"), 0.6);
    assert_close(row, event, 3 * unit * number_of(row, "counter_coverage"), 0.2);
}

static void assert_by_function(const char *field, double unit, double error)
{
    json_t *report = report_by("function");
    assert_close(row_named(report, "lesser"), field, unit, error);
    assert_close(row_named(report, "greater"), field, 3 * unit, error);
}

Test(hardware, a_group_counts_by_thread_and_by_phase)
{
    require_event("page-faults");
    run_ok(RECORD FAULTS COUNTED "faults");
    assert_by_thread("page-faults", unit_faults, 0.03);
    assert_by_phase("page-faults", unit_faults);
    json_t *row = row_at(report_by("thread"), 0);
    cr_assert(json_is_false(json_object_get(row, "scaled")));
    cr_assert_lt(number_of(row, "major-faults"), 100);
    cr_assert_null(json_object_get(row_named(report_by("function"), "greater"), "page-faults"));
}

Test(hardware, samples_carry_counters_when_asked)
{
    require_event("page-faults");
    run_ok(RECORD FAULTS "--sample-counters -e page-faults --period 20" COUNTED "faults");
    assert_by_function("page-faults", unit_faults, 0.05);
    assert_by_thread("page-faults", unit_faults, 0.03);
}

Test(hardware, a_forked_child_counts_its_own)
{
    require_event("page-faults");
    run_ok(RECORD FAULTS COUNTED "faults forks");
    assert_by_thread("page-faults", unit_faults, 0.03);
}

Test(hardware, counting_goes_on_after_the_program_closes_our_descriptors)
{
    require_event("page-faults");
    run_ok(RECORD FAULTS "--interval 1ms" COUNTED "faults closes");
    assert_by_thread("page-faults", unit_faults, 0.1);
}

/* Our share of 1,024 descriptors is 128, so 41 threads cannot have one for each event. */
Test(hardware, a_group_takes_one_descriptor)
{
    require_event("page-faults");
    run_ok("ulimit -n 1024 && " RECORD "--counters major-faults,page-faults,minor-faults" COUNTED
           "faults crowds");
    json_t *report = report_by("thread");
    size_t counted = 0;
    for (size_t i = 0; i < row_count(report); i++)
        counted += json_object_get(row_at(report, i), "minor-faults") != NULL;
    cr_assert_eq(counted, 42);
}

Test(hardware, a_bad_name_costs_a_bare_preload_that_counter_alone)
{
    require_event("page-faults");
    outcome result = run_ok("SECT_QUIET=1 SECT_OUTPUT=rec SECT_COUNTERS=xyzzy,,page-faults "
                            "LD_PRELOAD=$AGENT $PROGRAMS/counted faults");
    assert_refused(result, 0, "xyzzy");
    assert_by_thread("page-faults", unit_faults, 0.03);
}

Test(hardware, the_default_has_ipc_exactly_where_there_is_a_pmu)
{
    bool has_pmu = run("sect record -q -o trial --counters cycles -- true").status == 0;
    outcome result = run_ok(RECORD COUNTED "faults");
    cr_assert_str_empty(result.err);
    cr_assert_eq(json_object_get(row_at(report_by("thread"), 0), "ipc") != NULL, has_pmu);
}

/* The rest need a PMU. */

Test(hardware, the_default_counts_instructions_unscaled)
{
    require_event("cycles");
    run_ok(RECORD COUNTED "instructions");
    assert_by_thread("instructions", unit_instructions, 0.01);
    assert_by_phase("instructions", unit_instructions);

    /* A round of four instructions waits for two products, of one to five cycles each. */
    json_t *row = row_named(report_by("thread"), "minor");
    cr_assert(number_of(row, "ipc") >= 0.3 && number_of(row, "ipc") <= 2.01);
    assert_close(row, "ipc", number_of(row, "instructions") / number_of(row, "cycles"), 1e-4);
    assert_contains(run_ok("sect report rec --by phase").out, "IPC");

    for (const char **name = (const char *[]){"l1d-accesses", "ll-accesses", NULL}; *name; name++)
        cr_assert(!json_object_get(row, *name) || number_of(row, *name) > 0, "%s is 0", *name);
}

Test(hardware, instructions_are_counted_by_function)
{
    require_event("cycles");
    run_ok(RECORD "--sample-counters" COUNTED "instructions forks");
    assert_by_function("instructions", unit_instructions, 0.05);
    assert_by_thread("instructions", unit_instructions, 0.01);
    cr_assert_gt(number_of(row_named(report_by("function"), "lesser"), "ipc"), 0.3);
}

Test(hardware, cycles_are_sampled_at_the_frequency)
{
    require_event("cycles");
    run_ok("TIMEFORMAT=%%U && { time " RECORD "-e cycles" COUNTED "instructions; } 2>seconds");
    json_t *report = report_by("function");
    assert_close(report, "samples", 997 * strtod(run_ok("cat seconds").out, NULL), 0.3);
    cr_assert(fabs(share_of(report, "greater", "self") - 0.75) < 0.05);

    json_t *minor = row_named(report_by("thread"), "minor");
    assert_close(minor, "self", number_of(minor, "cycles"), 0.02);
    assert_close(minor, "instructions", unit_instructions, 0.01);
}

/* An overflow can skid into the kernel, where a signal would end the sleep that is beginning. */
Test(hardware, sampling_cycles_interrupts_no_sleep)
{
    require_event("cycles");
    run_ok(RECORD "-e cycles -F 10000 $PROGRAMS/hazards/sleeps");
}

Test(hardware, an_old_kernel_counts_cycles_and_says_why_it_does_not_sample_them)
{
    require_event("cycles");
    outcome result = run_ok("setarch --uname-2.6 " RECORD "-e cycles" COUNTED "instructions");
    assert_contains(result.err, "could interrupt a system call");
    json_t *report = report_by("function");
    cr_assert_eq(number_of(report, "samples"), 0);
    cr_assert_gt(number_of(report, "total"), unit_instructions);
}

Test(hardware, a_period_of_cycles_is_kept_unless_it_would_stall_the_program)
{
    require_event("cycles");
    run_ok(RECORD "-e cycles --period 5M" COUNTED "instructions");
    json_t *report = report_by("function");
    assert_close(report, "samples", number_of(report, "total") / 5e6, 0.03);

    run_ok("rm -r rec && " RECORD "-e cycles --period 1000" COUNTED "instructions");
    cr_assert(fabs(share_of(report_by("function"), "greater", "self") - 0.75) < 0.05);
}

/* libpfm4 takes a modifier that changes nothing, which gives one event many names. */
Test(hardware, more_events_than_counters_are_scaled_and_marked)
{
    require_event("cycles");
    run_ok("names=instructions && suffix= && for _ in $(seq 15); do suffix=$suffix:u; "
           "names=$names,instructions$suffix; done && " RECORD
           "--interval 40ms --counters $names" COUNTED "instructions");
    json_t *row = row_at(report_by("thread"), 0);
    cr_assert(json_is_true(json_object_get(row, "scaled")));
    assert_close(row, "instructions", 3 * unit_instructions, 0.1);
    assert_close(row, "instructions:u:u:u:u:u:u:u:u:u:u:u:u:u:u:u", 3 * unit_instructions, 0.1);
    assert_contains(run_ok("sect report rec --by thread").out, "~");
}
