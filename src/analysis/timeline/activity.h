/* Finds when a thread ran. A thread logs its counters at a sample, and never while it sleeps, so
 * one interval can hold work from both sides of a long sleep. The samples' times show where in the
 * interval the work was. */
#pragma once

#include "analysis/recording/intervals.h"

/* Work that is taken to be even from start to end. Between spans, the thread was not running. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cpu_ns; /* Where the interval has no reading, this comes from its samples. */
    double share;  /* Its part of each of the interval's counters. The shares add up to 1. */
    bool slept;    /* Otherwise its time off the CPU, and that since the last span, was forced. */
} activity_span;

/* Start it zeroed, and use it for any number of intervals. */
typedef struct {
    ARRAY(activity_span) spans; /* By time, and without overlap. */
    ARRAY(struct activity_step) steps;
} activity;

/* Sets `spans` to those of one interval. It is one span, unless the thread paused in it for more
 * than a millisecond or so. */
void activity_place(activity *found, const recording *run, const recording_thread *thread,
                    const recording_interval *interval);
void activity_free(activity *found);
