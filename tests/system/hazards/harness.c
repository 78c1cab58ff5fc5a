#include "system/hazards/harness.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "format/header.h"

enum { FREQUENCY = 10000, DEFAULT_FREQUENCY = 997, TIME_LIMIT_SECONDS = 60 };

/* A thread moves to SIGTRAP once it has run for a while, which the head start stands in for. */
const hazard_source hazard_sources[SOURCE_COUNT] = {
    {"trap", "SECT_SCHEDULE_HEAD_START=1s"},
    {"urgent", "SECT_TRAPS=0"},
    {"timer", "SECT_EVENT=timer"},
};

double tick_seconds(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (double)tick.tv_nsec / 1e9;
}

static bool is_timer(const hazard_source *source)
{
    return source == &hazard_sources[SOURCE_TIMER];
}

/* Leaves the run's directory current. With no source, there is no agent. */
static outcome run_hazard(const hazard *subject, const hazard_source *source)
{
    const char *directory = source ? source->name : "alone";
    cr_assert(mkdir(directory, 0700) == 0 && chdir(directory) == 0);
    FILE *measurements = fopen("measurements", "w");
    cr_assert(measurements && !ftruncate(fileno(measurements), getpagesize()));
    fclose(measurements);

    /* The timer gets longer work, since it has only a few hundred samples a second. */
    double work_seconds = !source ? 0.01 : is_timer(source) ? 0.15 : 0.1;
    char rate[32] = "";
    if (!subject->default_rate)
        snprintf(rate, sizeof rate, "SECT_FREQUENCY=%d", FREQUENCY);
    return run("export HAZARDS=$PROGRAMS/hazards PATH=$PROGRAMS/hazards:$PATH WORK_SECONDS=%g"
               " MEASUREMENTS=$PWD/measurements\n"
               "host() { exec timeout --foreground --signal=KILL %d $LAUNCHER env"
               " LD_PRELOAD=\"$BEFORE %s $AFTER\" %s %s SECT_OUTPUT=rec SECT_QUIET=1 \"$@\"; }\n%s",
               work_seconds, TIME_LIMIT_SECONDS, source ? "$AGENT" : "",
               source ? source->settings : "", rate, subject->command);
}

static void read_start_of(const char *path, void *bytes, size_t size)
{
    FILE *file = fopen(path, "r");
    cr_assert(file && fread(bytes, size, 1, file) == 1, "cannot read %s", path);
    fclose(file);
}

measured_work measurement(int function)
{
    measured_work all[MEASURED_FUNCTIONS];
    read_start_of("measurements", all, sizeof all);
    cr_assert_gt(all[function].stretches, 0, "the program measured no work");
    return all[function];
}

bool has_note(unsigned notes)
{
    glob_t files;
    cr_assert_eq(glob("rec/*.process", 0, NULL, &files), 0, "there is no recording");
    uint64_t found = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        process_header header;
        read_start_of(files.gl_pathv[i], &header, sizeof header);
        found |= checked_get(&header.notes);
    }
    globfree(&files);
    return found & notes;
}

/* The index of the first of `parts`, which have | between them, that the line holds; or -1. */
static int find_part(const char *line, size_t length, const char *parts)
{
    for (int index = 0; parts && *parts; index++) {
        size_t part_length = strcspn(parts, "|");
        if (memmem(line, length, parts, part_length))
            return index;
        parts += part_length + (parts[part_length] == '|');
    }
    return -1;
}

static void assert_same_stderr(const hazard *subject, const trial *profiled, const char *expected)
{
    const char *err = profiled->result.err;
    unsigned given = 0;
    for (const char *line = err, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end == '\n';
        size_t length = (size_t)(end - line);
        if (!strncmp(line, "sect: ", strlen("sect: "))) {
            int index = find_part(line, length, subject->warning ?: subject->may_warn);
            cr_assert(index >= 0 && !(given & 1U << index), "%s: an unexpected warning:\n%s",
                      profiled->source, err);
            given |= 1U << index;
            continue;
        }
        cr_assert(!strncmp(line, expected, length), "%s: stderr differs:\n%s", profiled->source,
                  err);
        expected += length;
    }
    cr_assert(!*expected, "%s: stderr lacks:\n%s", profiled->source, expected);
    cr_assert(given || !subject->warning, "%s: no warning of '%s'", profiled->source,
              subject->warning);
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

static double time_of(const json_t *report, const char *function)
{
    const json_t *row = find_row(report, function);
    return row ? number_of(row, "total") : 0;
}

typedef struct {
    double least, most;
} time_range;

/* Part of a sample's own cost is in the kernel, where only ticks find it. When the rest of the run
 * has kernel time too, chance decides how the two share those ticks. Gives the standard error. */
static double kernel_error(const trial *profiled, double seconds)
{
    const double kernel_seconds_a_sample = 20e-6;
    double own = seconds / profiled->period * kernel_seconds_a_sample;
    double others = fmax(number_of(profiled->report, "total") - seconds, 0) / profiled->period;
    double rest =
        fmax(number_of(profiled->report, "system") - own, others * kernel_seconds_a_sample);
    return sqrt(tick_seconds() * own * rest / (own + rest));
}

/* Samples by ticks may give anything from what the ticks saw to the true time, as calibration makes
 * up the difference. Nor does an event see a stall of a virtual machine, in which there are no
 * ticks. It may gain or lose a sample at each end of a stretch. The rest of the run is hit at
 * random, and the function gets its share of the correction for that. */
static time_range expected_time(const trial *profiled, int measured_as)
{
    measured_work work = measurement(measured_as);
    double seconds = (double)work.cpu_ns / 1e9, period = profiled->period;
    double seen = (double)work.tick_ns / 1e9;
    double uncertain_samples =
        period == tick_seconds() ? 0 : fmin((double)work.stretches, seconds / period);
    double total = fmax(number_of(profiled->report, "total"), seconds);
    double correction = seconds / total * sqrt((total - seconds) * period);
    /* Five standard errors, since the suites make about 600 such comparisons. */
    double margin = 2 * period * sqrt(uncertain_samples) +
                    5 * hypot(correction, kernel_error(profiled, seconds)) + tick_seconds() +
                    0.03 * seconds;
    double most = period >= tick_seconds() ? fmax(seconds, seen) : seconds;
    return (time_range){fmin(seconds, seen) - margin, most + margin};
}

static double not_sampled_for(const json_t *report, const char *cause)
{
    char user[64], kernel[64];
    snprintf(user, sizeof user, "(not sampled: user, %s)", cause);
    snprintf(kernel, sizeof kernel, "(not sampled: kernel, %s)", cause);
    return time_of(report, user) + time_of(report, kernel);
}

static void assert_within(const trial *profiled, const char *function, double reported,
                          time_range expected)
{
    if (reported < expected.least || reported > expected.most)
        cr_assert_fail("%s: %s has %.3f s, not %.3f to %.3f:\n%s", profiled->source, function,
                       reported, expected.least, expected.most,
                       run("sect report rec --limit 6 2>&1").out);
}

void assert_time(const trial *profiled, const json_t *report, const char *function, int measured_as)
{
    assert_within(profiled, function, time_of(report, function),
                  expected_time(profiled, measured_as));
}

size_t warning_count(const json_t *report)
{
    return json_array_size(json_object_get(report, "warnings"));
}

static void assert_true_profile(const hazard *subject, const trial *profiled)
{
    const char *function = subject->function ?: "work";
    time_range expected = expected_time(profiled, FIRST_FUNCTION);
    if (subject->may_lack)
        expected.least -= not_sampled_for(profiled->report, subject->may_lack);
    if (subject->closes_event)
        expected.least -= 4 * tick_seconds();
    if (subject->incomplete)
        expected.least -= 0.01; /* What came after the last interval was never counted. */
    assert_within(profiled, function, time_of(profiled->report, function), expected);
}

json_t *report_by(const char *key)
{
    return run_json("sect report rec --json --by %s", key);
}

static void try_source(const hazard *subject, const hazard_source *source, outcome alone)
{
    cr_assert(chdir("..") == 0);
    trial profiled = {source->name, is_timer(source), .result = run_hazard(subject, source)};
    assert_undisturbed(subject, &profiled, alone);
    if (!subject->unrecorded) {
        profiled.report = report_by("function");
        bool by_event = has_note(NOTE_USED_EVENT) &&
                        !has_note(NOTE_USED_TIMER | NOTE_NO_FREE_SIGNAL | NOTE_SWITCHED_OFTEN);
        double frequency = subject->default_rate ? DEFAULT_FREQUENCY : FREQUENCY;
        profiled.period = by_event ? 1 / frequency : tick_seconds();
        cr_assert_eq(json_is_true(json_object_get(profiled.report, "complete")),
                     !subject->incomplete, "%s: 'complete' is wrong", source->name);
        if (!subject->no_work)
            assert_true_profile(subject, &profiled);
    }
    if (subject->check)
        subject->check(&profiled);
}

void hazard_try(const hazard *subject)
{
    enter_scratch();
    outcome alone = run_hazard(subject, NULL);
    cr_assert_eq(alone.status, subject->status, "without the agent, status %d:\n%s%s", alone.status,
                 alone.out, alone.err);
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        try_source(subject, &hazard_sources[i], alone);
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
