/* How often a thread is sampled. Unless the user chose the rate, it halves at 1, 2, 4... minutes of
 * the thread's CPU time, so that a long run costs less time and disk. Async-signal-safe. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t period_ns;   /* The mean CPU time between two samples. */
    uint64_t interval_ns; /* The time between two readings of the counters. */
} sample_rate;

sample_rate schedule_rate(uint64_t cpu_ns);

/* A number from 0 up to, and not including, `limit`. Each thread has its own sequence. */
uint64_t schedule_random(uint64_t limit);
void schedule_seed(void);
