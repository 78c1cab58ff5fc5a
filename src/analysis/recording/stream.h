/* A recording holds streams of samples. Each has its own kinds of record, its own unit, and its own
 * calibration, which turns the raw costs in the files into true ones. Commands do not read streams
 * but costs, which are made of them: see cost.h. docs/internals/streams.md says how to add one. */
#pragma once

#include <sys/types.h>

#include "analysis/recording/unsampled.h"
#include "base/array.h"
#include "base/macros.h"
#include "format/access.h"

typedef enum { STREAM_CPU, STREAM_WAIT, STREAM_HEAP, STREAM_TURNS, SAMPLE_STREAMS } stream_id;

typedef enum { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES } cost_unit;

typedef struct {
    uint64_t time_ns;
    /* How long it lasted, up to `time_ns`; its cost is spread evenly over that. 0 for a moment. */
    uint64_t duration_ns;
    double cost;
    uint64_t detail; /* Whatever its stream wants to tell the costs and views that know of it. */
    /* With PROCESS_SAMPLE_COUNTERS, those since the thread's last sample; otherwise NULL. */
    const counter_set *counters;
    const sample_access *access; /* With PROCESS_DATA; its module is the recording's. Or NULL. */
    uint32_t stack;              /* Its innermost frame, which is the sampled address. */
    uint32_t phase;              /* 0 for none. */
    /* That it had of being taken, where that is known and not small. The variance that it adds to a
     * sum is its cost squared, times 1 less this. */
    float chance;
    uint16_t cpu;
    uint8_t stream;     /* stream_id */
    bool by_timer : 1;  /* The kernel's tick took it, and not a perf event. */
    bool in_kernel : 1; /* Its stack is the one that entered the kernel. */
} recording_sample;

/* Cuts a sample that has a duration down to a span of time. Returns false if nothing is left. */
static inline bool recording_sample_clip(recording_sample *sample, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t start_ns = MAX(sample->time_ns - sample->duration_ns, from_ns);
    uint64_t end_ns = MIN(sample->time_ns, to_ns);
    if (start_ns >= end_ns)
        return false;
    sample->cost *= (double)(end_ns - start_ns) / (double)sample->duration_ns;
    sample->time_ns = end_ns;
    sample->duration_ns = end_ns - start_ns;
    return true;
}

typedef ARRAY(recording_sample) sample_list;

/* What is known of one thread's cost beyond its samples. */
typedef struct {
    unsampled_costs unsampled; /* With the samples' costs, the thread's part of the total. */
    /* What to add to that part to get the thread's own count. Threads with few samples are
     * calibrated together, so their corrections cancel. 0 where a pause leaves no count. */
    double correction;
    bool is_counted; /* With the correction, nothing of its part is an estimate. */
    /* The cost of its samples, and the part of that which no sample saw: see cpu/missed_ticks.h. */
    double sampled, inferred;
} thread_totals;

/* The bytes of one chunk that hold one thread's records of one stream. They start with a
 * RECORD_OWNER, so they can be decoded alone. Records of other threads may lie between. */
typedef struct {
    off_t offset;
    uint32_t size;
    uint32_t file;  /* In the loader's `files`. */
    uint64_t owner; /* The thread's number in that file. */
    uint64_t first_ns, last_ns;
    uint64_t digest; /* Of the records as first read, to notice a file that has changed since. */
} stream_segment;

/* One thread's part of one stream. */
typedef struct {
    ARRAY(stream_segment) segments; /* By `first_ns`. */
    thread_totals totals;
} thread_stream;

typedef struct {
    bool is_recorded;
    cost_unit unit;
    const void *state; /* Of its calibration, if that needs any; in the recording's arena. */
} recording_stream;
