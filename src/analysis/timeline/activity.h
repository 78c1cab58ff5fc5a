/* Tells when a thread ran. A thread logs its counters at a sample, and never while it sleeps, so
 * one interval can hold work from both sides of a long sleep. The samples' times show where in the
 * interval the work was. */
#pragma once

#include "analysis/recording/recording.h"

/* Work that is taken to be even from start to end. Between spans, the thread was not running. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cpu_ns;
    /* The span has `share` of each of these, and an interval's shares add up to 1. After the last
     * interval of a thread that was killed, the set is empty and `cpu_ns` comes from samples. */
    counters_handle counters;
    double share;
    bool slept; /* Otherwise its time off the CPU, and that since the last span, was forced. */
} activity_span;

typedef ARRAY(activity_span) activity;

/* By time, and without overlap. An interval is one span unless the thread paused in it for more
 * than a millisecond or so. Release the result with array_free(). */
activity activity_of(const recording *run, const recording_thread *thread);

/* Whether a reading shows that the thread never gave up its CPU. */
bool activity_never_slept(const counter_set *set);
