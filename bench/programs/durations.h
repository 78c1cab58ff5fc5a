/* Collects short durations without allocating, for their median and mean. */
#pragma once

#include <stdint.h>
#include <time.h>

enum { DURATION_STEP_NS = 10, LONGEST_DURATION_NS = 500000 };

typedef struct {
    uint64_t count, sum_ns;
    uint32_t histogram[LONGEST_DURATION_NS / DURATION_STEP_NS];
} durations;

static inline uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* One that is too long was another process's turn, and is left out. */
static inline void durations_add(durations *all, uint64_t ns)
{
    if (ns >= LONGEST_DURATION_NS)
        return;
    all->histogram[ns / DURATION_STEP_NS]++;
    all->count++;
    all->sum_ns += ns;
}

/* The duration that `longer` of them exceed, in microseconds. */
static inline double durations_from_top(const durations *all, uint64_t longer)
{
    unsigned step = LONGEST_DURATION_NS / DURATION_STEP_NS - 1;
    for (uint64_t seen = 0; step && (seen += all->histogram[step]) <= longer;)
        step--;
    return step * DURATION_STEP_NS / 1e3;
}
