/* Reads a clock without the C library. Async-signal-safe. */
#pragma once

#include "base/clock.h"
#include "base/system_call.h"

/* Nanoseconds, or 0 if there is no such clock. */
static inline uint64_t system_clock(clockid_t clock)
{
    struct timespec time = {0};
    sys(clock_gettime, clock, &time);
    return clock_ns_of(time);
}
