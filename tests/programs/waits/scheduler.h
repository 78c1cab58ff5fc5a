/* What the scheduler says of the calling thread. */
#pragma once

#include "workload.h"

static inline double queued_seconds(void)
{
    char line[128];
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    CHECK(file && fgets(line, sizeof line, file));
    fclose(file);
    char *queued;
    (void)strtod(line, &queued);
    return strtod(queued, NULL) / 1e9;
}

/* A clock that moves only while the thread sleeps. It is read again if a wait for a CPU came
 * between its parts. */
static inline double slept_seconds(void)
{
    double queued, slept;
    do {
        queued = queued_seconds();
        slept = seconds_by(CLOCK_MONOTONIC) - thread_seconds() - queued;
    } while (queued != queued_seconds());
    return slept;
}
