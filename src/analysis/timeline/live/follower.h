/* Reads a recording while it grows. Each poll reads only what is new, and no sample is kept, so
 * neither its time nor its memory grows with the length of the run. */
#pragma once

#include "analysis/recording/loader.h"

typedef struct {
    int64_t time_ns; /* By this machine's monotonic clock, as nearly as is known. */
    double cost;     /* As the agent weighed it, without calibration. */
    uint32_t stack, phase, thread;
    uint8_t kind; /* sample_kind; or SAMPLE_KINDS for a reading, whose cost is what it counted. */
} followed_sample;

typedef void sample_taker(void *context, const followed_sample *sample);

typedef struct {
    /* `load.run` has the processes, threads with their sums, stacks and phases so far, and no
     * samples. */
    loader load;
    int64_t now_ns;   /* As of the last poll; once all processes have ended, when they did. */
    int64_t start_ns; /* Of the first process. */
    int64_t ended_ns; /* The last that any process has reported. */
    size_t running;   /* How many processes run or are starting. */
    bool awaits_exec; /* The last to end called exec, so another may yet appear. */

    ARRAY(struct process_tail *) tails; /* Of the processes that may write more. */
    map seen;                           /* The names of the files that were met. */
} follower;

/* Close it either way. */
bool follower_open(follower *follow, const char *directory, failure *why);
void follower_close(follower *follow);

/* Looks for new and ended processes, and sets the times. */
void follower_look(follower *follow);

/* Whether any process that was running still is. It changes nothing, and costs little. */
bool follower_sees_running(const follower *follow);

/* After a look, hands over each sample and reading that is new, in no order. Then it calibrates.
 */
void follower_read(follower *follow, sample_taker *take, void *context);
