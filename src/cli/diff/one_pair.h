/* Runs the two commands of one pair under 'sect record'. */
#pragma once

#include <stdint.h>

#include "cli/diff/diff.h"

typedef struct {
    const char *commands[SIDES], *directories[SIDES];
    const char *record_flag; /* One more for 'sect record', or NULL. */
    unsigned first;          /* The side that starts. */
    pairing pairing;
    bool on_one_cpu;
    uint64_t deadline_ns;        /* On CLOCK_MONOTONIC. */
    void (*tick)(void *context); /* Called many times a second. */
    void *context;
} pair_plan;

typedef enum { PAIR_DONE, PAIR_FAILED, PAIR_LATE, PAIR_INTERRUPTED } pair_outcome;

/* Between these two calls, signals that would end this process are held, so that it can end the
 * commands and tidy up first. One that came takes effect in the second call. */
void one_pair_hold_signals(void);
void one_pair_release_signals(void);

/* No process of either command is left. Sets `why` with PAIR_FAILED and PAIR_LATE. */
pair_outcome one_pair_run(const pair_plan *plan, failure *why);
