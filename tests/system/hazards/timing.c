/* Rates that are extreme or that change, and work where an ordinary user's event is blind. */
#include <math.h>
#include <stdlib.h>

#include "support/truth.h"
#include "system/hazards/harness.h"

/* In a virtual machine, the next sample can fall due while the kernel still delivers the last. */
HAZARD(hazard_timing, the_highest_frequency_gives_true_costs_even_if_it_is_throttled,
       "host SECT_FREQUENCY=25000 plain", .may_lack = "between ticks")

/* Earlier kernels can interrupt a system call with the event's SIGTRAP. */
static void require_safe_traps(void)
{
    require_perf_events();
    if (run("{ echo 6.11; uname -r; } | sort --check --version-sort").status)
        cr_skip_test("sampling by SIGTRAP needs Linux 6.11");
}

static void used_its_own_source(const trial *profiled)
{
    const char *source = profiled->source;
    cr_assert_eq(has_note(NOTE_USED_TRAP), !strcmp(source, "trap"), "%s", source);
    cr_assert_eq(has_note(NOTE_USED_EVENT), !profiled->asks_for_timer, "%s", source);
    cr_assert_eq(has_note(NOTE_USED_TIMER), profiled->asks_for_timer, "%s", source);
}

Test(hazard_timing, the_three_sources_differ)
{
    require_safe_traps();
    hazard_try(&(hazard){.command = "host plain", .check = used_its_own_source});
}

Test(hazard_timing, a_thread_moves_to_sigtrap_within_100_ms_and_not_at_its_start)
{
    require_safe_traps();
    run_ok("WORK_SECONDS=0.02 sect record -q -o rec $PROGRAMS/hazards/plain");
    cr_assert_not(has_note(NOTE_USED_TRAP));
    run_ok("rm -r rec; WORK_SECONDS=0.1 sect record -q -o rec $PROGRAMS/hazards/plain");
    cr_assert(has_note(NOTE_USED_TRAP));
}

static void kernel_time_has_its_callers(const trial *profiled)
{
    const json_t *report = profiled->report;
    trial by_ticks = *profiled; /* They alone see the kernel, under either source. */
    by_ticks.period = tick_seconds();
    assert_time(&by_ticks, report, "read_zeros", SECOND_FUNCTION);
    assert_time(&by_ticks, report, "touch_pages", THIRD_FUNCTION);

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
       .check = kernel_time_has_its_callers)

/* Samples for each second of CPU time. */
static double rate_in(const char *function, int measured_as)
{
    json_t *report = run_json("sect report rec --json --function %s", function);
    return number_of(report, "samples") / ((double)measurement(measured_as).cpu_ns / 1e9);
}

static void moved_to_the_timer_and_back(const trial *profiled)
{
    if (profiled->asks_for_timer || !has_perf_events())
        return;
    cr_assert(has_note(NOTE_SWITCHED_OFTEN), "%s", profiled->source);
    /* Other programs can keep a thread switching, and then it stays on the timer. */
    if (strtod(run_ok("cat turn").out, NULL) < 0.004)
        cr_skip_test("this machine is too crowded for a thread to calm down");
    cr_assert_gt(rate_in("work", FIRST_FUNCTION), 0.6 * 997, "%s", profiled->source);
}

static void kept_its_source(const trial *profiled)
{
    cr_assert_not(has_note(NOTE_SWITCHED_OFTEN), "%s", profiled->source);
}

HAZARD(hazard_timing, threads_that_switch_often_move_to_the_timer_and_back, "host ping_pong",
       .default_rate = true, .no_work = true, .check = moved_to_the_timer_and_back)
HAZARD(hazard_timing, threads_that_switch_often_keep_a_rate_that_was_asked_for, "host ping_pong",
       .check = kept_its_source)

static double early_rate, late_rate;

/* An event's period is drawn anew for each 16 samples, up to 45% off the mean. The timer fires at a
 * tick, so it waits for up to one more tick than the period. */
static void assert_rate(const trial *profiled, const char *function, int measured_as, double rate)
{
    double seconds = (double)measurement(measured_as).cpu_ns / 1e9;
    double seen = (double)measurement(measured_as).tick_ns / 1e9 / seconds;
    double spread = fmin(0.45, 4 * 0.28 * sqrt(16 / (rate * seconds)));
    double least = profiled->period >= tick_seconds() ? 1 / (1 / rate + tick_seconds()) : rate;
    double most = profiled->asks_for_timer ? fmin(rate, fmax(seen, 1) / tick_seconds()) : rate;
    double measured = rate_in(function, measured_as), slack = 2 / seconds;
    cr_assert(measured > fmin(seen, 1) * least / (1 + spread) - slack &&
                  measured < most / (1 - spread) + slack,
              "%s: %s has %.0f samples a second, not %.0f", profiled->source, function, measured,
              rate);

    trial at_rate = *profiled;
    at_rate.period = fmax(profiled->period, 1 / late_rate);
    assert_time(&at_rate, profiled->report, function, measured_as);
}

static void has_the_rates_and_true_costs(const trial *profiled)
{
    assert_rate(profiled, "early", FIRST_FUNCTION, early_rate);
    assert_rate(profiled, "late", SECOND_FUNCTION, late_rate);
}

#define SCHEDULE(name, settings, seconds, early, late)                                             \
    Test(hazard_timing, name)                                                                      \
    {                                                                                              \
        early_rate = (early), late_rate = (late);                                                  \
        hazard_try(&(hazard){.command = "host SECT_SCHEDULE_HEAD_START=" settings                  \
                                        " two_stages " #seconds,                                   \
                             .default_rate = true,                                                 \
                             .no_work = true,                                                      \
                             .check = has_the_rates_and_true_costs});                              \
    }

SCHEDULE(the_rate_halves_at_one_minute, "59.7s", 0.3, 997, 997 / 2.0)
SCHEDULE(the_rate_halves_again_at_eight_minutes, "479.5s", 0.5, 997 / 8.0, 997 / 16.0)
SCHEDULE(the_rate_stops_falling_at_nineteen, "1000h", 0.6, 19, 19)
SCHEDULE(a_rate_that_was_asked_for_is_kept, "1h SECT_FREQUENCY=997", 0.15, 997, 997)
