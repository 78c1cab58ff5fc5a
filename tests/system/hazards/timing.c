/* Work that keeps in step with the samples, or happens where an ordinary user's event is blind. */
#include <math.h>
#include <stdlib.h>

#include "system/hazards/harness.h"

static void halves_are_equal(const trial *profiled)
{
    assert_time(profiled, profiled->report, "first_half", 0.1, 2000);
    assert_time(profiled, profiled->report, "second_half", 0.1, 2000);
}

/* The timer cannot leave the tick, and with it this is work of an unrelated period. */
HAZARD(hazard_timing, work_with_the_sampling_period_has_its_true_shares,
       "host SECT_FREQUENCY=9091 lockstep 110", .no_work = true, .check = halves_are_equal)

HAZARD(hazard_timing, the_highest_frequency_gives_true_costs_even_if_it_is_throttled,
       "host SECT_FREQUENCY=25000 plain")

static void kernel_time_has_its_callers(const trial *profiled)
{
    const json_t *report = profiled->report;
    trial by_ticks = *profiled; /* They alone see the kernel, under either source. */
    by_ticks.period = tick_seconds();
    assert_time(&by_ticks, report, "read_zeros", 0.1, 1);
    assert_time(&by_ticks, report, "touch_pages", 0.1, 1);

    char *rest;
    double user = strtod(run_ok("cat usage").out, &rest), system = strtod(rest, NULL);
    double total = number_of(report, "total");
    cr_assert_lt(fabs(total - user - system), 0.01, "%s: %.3f s, not %.3f + %.3f", profiled->source,
                 total, user, system);
    /* The kernel also counts the delivery of the signals, which belongs to no caller. */
    cr_assert_lt(fabs(number_of(report, "system") - system), 0.2 * total, "%s: not %.3f s of %s",
                 profiled->source, system, run("sect report rec --limit 6").out);
}

HAZARD(hazard_timing, system_calls_and_page_faults_are_charged_to_their_callers, "host in_kernel",
       .pieces = 2, .in_kernel = true, .check = kernel_time_has_its_callers)
