/* Reads a recording while it grows. Each poll reads only what is new, and no sample is kept, so
 * neither its time nor its memory grows with the length of the run. */
#pragma once

#include "analysis/recording/cost.h"
#include "base/map.h"

enum { FOLLOWED_READING = 2 * SAMPLE_STREAMS };

typedef struct {
    int64_t time_ns; /* By this machine's monotonic clock, as nearly as is known. */
    double cost;     /* Before calibration: see follower_scale(). */
    uint32_t stack, phase, thread;
    /* Samples of one thread and source have one scale. A reading of the CPU stream has the source
     * FOLLOWED_READING, and its cost is what it counted. */
    uint8_t source;
} followed_sample;

typedef void sample_taker(void *context, const followed_sample *sample);

typedef struct {
    /* It has the processes, threads with their sums, stacks and phases so far, and no
     * samples. */
    recording *run;
    const recording_cost *cost; /* Whose samples are handed over. Set it before reading. */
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

/* What the costs of a thread's samples from this source are to be multiplied by, as of now. */
double follower_scale(const follower *follow, uint32_t thread, uint8_t source);

/* The part of a reading that is unsampled, taken to be as large as in its thread as a whole. */
unsampled_costs follower_unsampled(const follower *follow, const followed_sample *reading);
