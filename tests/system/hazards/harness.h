/* Runs a hazard four times, each in a directory of its own: alone, and with the agent at 10 kHz
 * under each source. Nothing is tried twice. With the agent, the output and the exit status must be
 * the same, and the profile must hold the work that the program is known to have done. */
#pragma once

#include "format/recording.h"
#include "programs/hazards/measured.h"
#include "support/command.h"
#include "support/report.h"

typedef struct {
    const char *name;
    const char *settings; /* Variables, as a shell assigns them. */
} hazard_source;

/* A perf event that raises SIGTRAP, one that raises SIGURG, and the timer. */
enum { SOURCE_TRAP, SOURCE_URGENT, SOURCE_TIMER, SOURCE_COUNT };
extern const hazard_source hazard_sources[SOURCE_COUNT];

/* One run with the agent. Its directory is current, and its recording is 'rec' there. */
typedef struct {
    const char *source; /* Its name. */
    bool asks_for_timer;
    outcome result;
    const json_t *report; /* By function. NULL if the hazard is `unrecorded`. */
    double period;        /* CPU seconds between two samples. */
} trial;

typedef struct {
    /* For bash, with tests/programs/hazards on PATH and in $HAZARDS. In it, `host
     * [VARIABLE=VALUE]... COMMAND` replaces the shell with the command under test, which is given a
     * time limit. Set $BEFORE or $AFTER to preload a library on that side of the agent, and
     * $LAUNCHER to a command that runs the host and is not profiled. */
    const char *command;
    int status;
    bool default_rate; /* No frequency is set. */

    const char *function; /* What the program measures as its FIRST_FUNCTION. Default: work. */
    bool no_work;         /* There is no such function. */
    /* The profile may show some of that time as not sampled, for this cause. */
    const char *may_lack;
    bool closes_event; /* So it lacks the few ticks that the agent takes to notice. */

    const char *warning; /* Part of the one warning that the agent must give. */
    /* Or parts of those that it may give, once each, with | between. By default it is silent. */
    const char *may_warn;

    bool incomplete; /* The recording must not claim to be complete. */
    bool unrecorded; /* There need be no recording. */

    void (*check)(const trial *profiled); /* Anything more. */
} hazard;

#define HAZARD(suite, name, ...)                                                                   \
    Test(suite, name)                                                                              \
    {                                                                                              \
        hazard_try(&(hazard){.command = __VA_ARGS__});                                             \
    }

void hazard_try(const hazard *subject);

/* Fails the test unless `function` has the time in `report` that the program measured for it. */
void assert_time(const trial *profiled, const json_t *report, const char *function,
                 int measured_as);

/* What the trial's program measured for FIRST_FUNCTION or another. */
measured_work measurement(int function);

/* Whether any process of the trial has one of these NOTE_* in its header. */
bool has_note(unsigned notes);

/* The time between two of the kernel's ticks. */
double tick_seconds(void);

/* The trial's report --by `key`. */
json_t *report_by(const char *key);

size_t warning_count(const json_t *report);

/* Skips the test unless this command, unshare(1) with its flags, is permitted. */
void require_namespaces(const char *unshare);

/* A `check`: the samples have whole stacks. */
void stacks_are_whole(const trial *profiled);
