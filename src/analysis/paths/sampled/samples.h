/* The samples in which paths are sought, held in memory in order of thread and time. */
#pragma once

#include "analysis/profile/selection.h"

typedef struct {
    uint64_t time_ns;
    double cost;
    const char *wait; /* Its reason, or NULL if it is no wait. */
    bool is_cpu;
} listed_sample;

typedef struct {
    uint32_t index;      /* In the recording. */
    size_t first, count; /* Its samples. One more entry follows them. */
} listed_thread;

typedef struct {
    ARRAY(listed_sample) samples;
    /* For each sample: at first its stack, or RECORDING_NONE if the filter leaves it out; then its
     * context; at last its stage. */
    ARRAY(uint32_t) places;
    ARRAY(listed_thread) threads;
    size_t idle_threads; /* Chosen, but left out because they do little but wait. */
    double queued_ns;    /* The listed threads' chosen waits for a CPU. */
} listed_samples;

/* Leaves out waits for a CPU, which have no place in the code. */
listed_samples listed_samples_of(const selection *chosen);
void listed_samples_free(listed_samples *all);

/* The wall clock if the busiest thread often sleeps, and otherwise CPU time. */
cost_id listed_samples_usual_cost(const recording *run);
