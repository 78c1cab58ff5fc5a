/* What the profiled programs share: work that takes a known CPU time, and a way to check. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its own name, frame and code. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline, disable_tail_calls))
#else
#define DISTINCT __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static inline double seconds_by(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double thread_seconds(void)
{
    return seconds_by(CLOCK_THREAD_CPUTIME_ID);
}

/* Spins in the function that says this, for `seconds` of the thread's CPU time. It is a macro so
 * that the work is that function's own, and not an inlined one's.
 *
 * It waits out what is left by the wall clock. Each reading of the CPU clock lets a busy scheduler
 * end the thread's turn, and with many of them it can run for long and meet no tick. */
#define BURN(seconds)                                                                              \
    for (double left_, until_ = thread_seconds() + (seconds);                                      \
         (left_ = until_ - thread_seconds()) > 0;)                                                 \
        for (double wall_ = seconds_by(CLOCK_MONOTONIC) + left_;                                   \
             seconds_by(CLOCK_MONOTONIC) < wall_;)                                                 \
            for (unsigned long step_ = 0, state_ = 1; step_ < 50000; step_++)                      \
    __asm__ volatile("" : "=r"(state_) : "0"(state_ * state_ + step_))

/* Repeats the statement that follows for `seconds` of the thread's CPU time. Like BURN, it
 * seldom reads that clock. */
#define REPEAT_FOR(seconds)                                                                        \
    for (double rest_, deadline_ = thread_seconds() + (seconds);                                   \
         (rest_ = deadline_ - thread_seconds()) > 0;)                                              \
        for (double end_ = seconds_by(CLOCK_MONOTONIC) + rest_; seconds_by(CLOCK_MONOTONIC) < end_;)
