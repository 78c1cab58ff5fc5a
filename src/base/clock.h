/* Times in nanoseconds. Async-signal-safe. */
#pragma once

#include <time.h>

#include "base/units.h"

static inline uint64_t clock_ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now_ns(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return clock_ns_of(now);
}

/* The length of the kernel's tick, given the resolution of a coarse clock, which moves once a tick.
 * gVisor claims 1 ns for every clock, and ticks 100 times a second. */
static inline uint64_t clock_tick_ns(struct timespec resolution)
{
    return clock_ns_of(resolution) < NS_PER_US ? 10 * NS_PER_MS : clock_ns_of(resolution);
}
