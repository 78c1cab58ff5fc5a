/* Reads a thread's intervals. A running thread logs a reading of its counters every 10 ms or so,
 * and an interval is the time between two readings, with the CPU samples that were taken in it. */
#pragma once

#include "analysis/recording/stream_reader.h"

typedef struct {
    uint64_t start_ns, end_ns;
    /* False for the samples after the last reading, which make one more interval. That ends at the
     * last of them, and its set is empty. */
    bool has_reading;
    bool is_last_reading;
    counter_set counters;
    sample_list samples; /* Calibrated, and by time. The caller may change them. */
} recording_interval;

typedef struct {
    recording_interval current;

    stream_reader stream;
    size_t next_sample, next_reading; /* In the stream's batch. */
    uint64_t readings;                /* How many have been handed over. */
    arena memory;                     /* Holds the counters of the current samples. */
} interval_reader;

interval_reader interval_reader_open(const recording *run, const recording_thread *thread);
/* Moves to the next interval. Returns false after the last. */
bool interval_reader_next(interval_reader *reader);
void interval_reader_close(interval_reader *reader);

/* Loops with `interval` at each of a thread's, in order. Each loop reads the files again. It is two
 * loops, so `break` does not end it; `return` does. */
#define intervals_each(interval, run, thread)                                                      \
    for (__attribute__((cleanup(interval_reader_close)))                                           \
         interval_reader intervals_ = interval_reader_open(run, thread);                           \
         interval_reader_next(&intervals_);)                                                       \
        for (recording_interval * (interval) = &intervals_.current; interval; (interval) = NULL)

/* Whether a reading shows that the thread never gave up its CPU. */
static inline bool intervals_never_slept(const counter_set *set)
{
    return set->present & 1U << COUNTER_SWITCHES &&
           set->values[COUNTER_SWITCHES] == set->values[COUNTER_PREEMPTIONS];
}

/* The part of an interval's time off the CPU in which the thread waited for one. Where the
 * scheduler's count is absent, that is all or nothing. */
static inline double intervals_preempted_share(const counter_set *set, double length_ns)
{
    double off_ns = length_ns - (double)set->values[COUNTER_CPU_NS];
    double queued_ns = (double)set->values[COUNTER_QUEUED_NS];
    return intervals_never_slept(set) ? 1 : queued_ns < off_ns ? queued_ns / off_ns : queued_ns > 0;
}

/* Whether a reading shows samples that were not kept, because of a pause or a lack of space. */
static inline bool intervals_lack_samples(const counter_set *set)
{
    return set->present & (1U << COUNTER_UNKEPT_EVENT_COST | 1U << COUNTER_UNKEPT_TICK_COST);
}

/* Equal slices of the time from `start_ns` to `end_ns`. What lies outside makes two more. */
typedef struct {
    uint64_t start_ns, end_ns, length_ns;
} time_slices;

/* A process's resident sizes, by time: all of them, or with `slices` only the last that each thread
 * read in each. Release the list with array_free(). */
memory_list intervals_read_memory(const recording *run, const recording_process *process,
                                  const time_slices *slices);
