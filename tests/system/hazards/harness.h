/* Runs a hazard three times, each in a directory of its own: alone, and with the agent at 10 kHz
 * under each source. With the agent, the output and the exit status must be the same, and the
 * profile must hold the work that the program is known to have done. */
#pragma once

#include "support/command.h"
#include "support/report.h"

/* The values of SECT_EVENT. */
enum { SOURCE_COUNT = 2 };
extern const char *const hazard_sources[SOURCE_COUNT];

/* One run with the agent. Its directory is current, and its recording is 'rec' there. */
typedef struct {
    const char *source; /* The value of SECT_EVENT. */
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

    const char *function; /* What takes 0.1 s of CPU time, with its callees. Default: work. */
    int pieces;           /* In how many stretches, if more than one. */
    bool no_work;         /* There is no such function. */
    bool in_kernel;       /* It spends time there, which only ticks see. */
    bool may_lack;        /* The profile may miss some of that time, if it says so. */

    const char *warning; /* Part of the one warning that the agent must give. */
    int may_warn;        /* Or how many it may give. By default it must be silent. */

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

/* Fails the test unless `function` has `seconds` in `report`, spent in `pieces` stretches. */
void assert_time(const trial *profiled, const json_t *report, const char *function, double seconds,
                 int pieces);

/* The time between two of the kernel's ticks. */
double tick_seconds(void);

/* The trial's report --by `key`. */
json_t *report_by(const char *key);

size_t warning_count(const json_t *report);

/* Skips the test unless this command, unshare(1) with its flags, is permitted. */
void require_namespaces(const char *unshare);

/* A `check`: the samples have whole stacks. */
void stacks_are_whole(const trial *profiled);
