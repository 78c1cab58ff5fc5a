#include "system/hazards/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

enum { FREQUENCY = 10000, TIME_LIMIT_SECONDS = 60, ATTEMPTS = 6 };

static const double work_seconds = 0.1;
const char *const hazard_sources[SOURCE_COUNT] = {"cpu-time", "timer"};

double tick_seconds(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (double)tick.tv_nsec / 1e9;
}

/* Leaves the run's directory current. With no source, there is no agent. */
static outcome run_hazard(const hazard *subject, const char *source)
{
    const char *directory = source ?: "alone";
    cr_assert(mkdir(directory, 0700) == 0 && chdir(directory) == 0);
    return run("export HAZARDS=$PROGRAMS/hazards PATH=$PROGRAMS/hazards:$PATH IS_PROFILED=%d\n"
               "host() { exec timeout --foreground --signal=KILL %d $LAUNCHER env"
               " LD_PRELOAD=\"$BEFORE %s $AFTER\" SECT_EVENT=%s SECT_FREQUENCY=%d"
               " SECT_OUTPUT=rec SECT_QUIET=1 \"$@\"; }\n%s",
               source != NULL, TIME_LIMIT_SECONDS, source ? "$AGENT" : "", source ?: "", FREQUENCY,
               subject->command);
}

static void assert_same_stderr(const hazard *subject, const trial *profiled, const char *expected)
{
    const char *err = profiled->result.err;
    int warnings = 0;
    for (const char *line = err, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end == '\n';
        size_t length = (size_t)(end - line);
        if (!strncmp(line, "sect: ", strlen("sect: "))) {
            warnings++;
            continue;
        }
        cr_assert(!strncmp(line, expected, length), "%s: stderr differs:\n%s", profiled->source,
                  err);
        expected += length;
    }
    cr_assert(!*expected, "%s: stderr lacks:\n%s", profiled->source, expected);
    cr_assert(subject->may_warn ? warnings <= subject->may_warn : warnings == !!subject->warning,
              "%s: %d warnings:\n%s", profiled->source, warnings, err);
    if (subject->warning)
        assert_contains(err, subject->warning);
}

static void assert_undisturbed(const hazard *subject, const trial *profiled, outcome alone)
{
    outcome result = profiled->result;
    cr_assert_eq(result.status, alone.status, "%s: status %d, not %d:\n%.300s%.600s",
                 profiled->source, result.status, alone.status, result.out, result.err);
    size_t same = 0;
    while (result.out[same] && result.out[same] == alone.out[same])
        same++;
    size_t from = same - MIN(same, 60);
    cr_assert_eq(result.out[same], alone.out[same], "%s: printed\n%.300s\nand not\n%.300s",
                 profiled->source, result.out + from, alone.out + from);
    assert_same_stderr(subject, profiled, alone.err);
}

/* Each end of a stretch may gain or lose a sample, and stretches shorter than a period are hit at
 * random. Under either source it is ticks that tell user time from kernel time. The rest of the run
 * may be hit at random too, and the function gets its share of the correction for that. */
static double tolerance(const trial *profiled, double seconds, int pieces)
{
    double uncertain_samples = fmin(MAX(pieces, 1), seconds / profiled->period);
    double total = fmax(number_of(profiled->report, "total"), seconds);
    double correction = seconds / total * sqrt((total - seconds) * profiled->period);
    return 3 * profiled->period * sqrt(uncertain_samples) + 3 * correction + 3 * tick_seconds() +
           0.1 * seconds;
}

static double time_of(const json_t *report, const char *function)
{
    const json_t *row = find_row(report, function);
    return row ? number_of(row, "total") : 0;
}

void assert_time(const trial *profiled, const json_t *report, const char *function, double seconds,
                 int pieces)
{
    double reported = time_of(report, function), margin = tolerance(profiled, seconds, pieces);
    if (reported == 0 || fabs(reported - seconds) > margin)
        cr_assert_fail("%s: %s has %.3f s, not %.3f +- %.3f:\n%s", profiled->source, function,
                       reported, seconds, margin, run("sect report rec --limit 6 2>&1").out);
}

size_t warning_count(const json_t *report)
{
    return json_array_size(json_object_get(report, "warnings"));
}

static bool admits_to_lacking(const trial *profiled, double seconds)
{
    return seconds > 0 &&
           (warning_count(profiled->report) || not_sampled_of(profiled->report) > 0.8 * seconds);
}

static void assert_true_profile(const hazard *subject, const trial *profiled)
{
    const json_t *report = profiled->report;
    const char *function = subject->function ?: "work";
    if (subject->no_work || (subject->may_lack &&
                             admits_to_lacking(profiled, work_seconds - time_of(report, function))))
        return;
    assert_time(profiled, report, function, work_seconds, subject->pieces);
}

json_t *report_by(const char *key)
{
    return run_json("sect report rec --json --by %s", key);
}

static trial run_trial(const hazard *subject, const char *source, outcome alone)
{
    cr_assert(chdir("..") == 0);
    trial profiled = {.source = source, .result = run_hazard(subject, source)};
    assert_undisturbed(subject, &profiled, alone);
    if (subject->unrecorded)
        return profiled;
    profiled.report = report_by("function");
    bool by_event = !strcmp(string_of(profiled.report, "source"), "task-clock");
    profiled.period = by_event ? 1.0 / FREQUENCY : tick_seconds();
    cr_assert_eq(json_is_true(json_object_get(profiled.report, "complete")), !subject->incomplete,
                 "%s: 'complete' is wrong", source);
    return profiled;
}

/* A very busy scheduler can run a program between the ticks, where the timer cannot see it. Such a
 * run, whose profile owns up to the gap, is repeated: a fault in the agent would leave it again. */
static bool missed_ticks(const hazard *subject, const trial *profiled)
{
    bool needs_ticks = subject->in_kernel || profiled->period >= tick_seconds();
    if (subject->unrecorded || subject->may_lack || !needs_ticks)
        return false;
    double unseen = not_sampled_of(profiled->report);
    if (subject->no_work || subject->in_kernel)
        return unseen > 0.1 * number_of(profiled->report, "total");
    return unseen > tick_seconds() &&
           time_of(profiled->report, subject->function ?: "work") < 0.8 * work_seconds;
}

void hazard_try(const hazard *subject)
{
    enter_scratch();
    outcome alone = run_hazard(subject, NULL);
    cr_assert_eq(alone.status, subject->status, "without the agent, status %d:\n%s%s", alone.status,
                 alone.out, alone.err);

    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        trial profiled = run_trial(subject, hazard_sources[i], alone);
        for (int attempt = 1; attempt < ATTEMPTS && missed_ticks(subject, &profiled); attempt++) {
            run_ok("mv ../%s ../%s.%d", profiled.source, profiled.source, attempt);
            profiled = run_trial(subject, profiled.source, alone);
        }
        if (!subject->unrecorded)
            assert_true_profile(subject, &profiled);
        if (subject->check)
            subject->check(&profiled);
    }
}

void require_namespaces(const char *unshare)
{
    outcome tried = run("%s true", unshare);
    if (tried.status)
        cr_skip_test("'%s' is not permitted: %s", unshare, tried.err);
}

void stacks_are_whole(const trial *profiled)
{
    double whole = number_of(profiled->report, "whole_stacks");
    cr_assert_geq(whole, 0.9, "%s: only %.2f of the stacks are whole", profiled->source, whole);
}
