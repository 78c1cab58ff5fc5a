/* Runs the two commands of one pair under 'sect record'. They take short turns, so that both live
 * through the same moments of the machine, and yet each has its CPUs to itself while it runs. */
#pragma once

#include <stdint.h>

#include "analysis/diff/diff.h"
#include "base/failure.h"

typedef struct {
    const char *commands[SIDES], *directories[SIDES];
    const char *record_flag; /* One more for 'sect record', or NULL. */
    unsigned first;          /* The side that starts. */
    bool sequential;         /* The first runs to its end before the other starts. */
    bool on_one_cpu;
    uint64_t deadline_ns;        /* On CLOCK_MONOTONIC. */
    void (*tick)(void *context); /* Called many times a second. */
    void *context;
} pair_plan;

typedef enum { PAIR_DONE, PAIR_FAILED, PAIR_LATE, PAIR_INTERRUPTED } pair_outcome;

/* Between these two calls, signals that would end this process are held, so that it can end the
 * commands and tidy up first. One that came takes effect in the second call. */
void turns_hold_signals(void);
void turns_release_signals(void);

/* Neither command is left running. Sets `why` with PAIR_FAILED. */
pair_outcome turns_run_pair(const pair_plan *plan, failure *why);
