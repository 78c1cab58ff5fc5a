/* The stream of waits: time that threads spent off the CPU, as an observer saw it. Each sample is
 * one look at a thread. docs/internals/waits.md has the method. */
#pragma once

#include "analysis/recording/stream_reader.h"

extern const stream_type wait_stream;

/* What a sample's `detail` holds. */
typedef union {
    uint64_t bits;
    struct {
        uint64_t reason : 4;  /* wait_reason */
        uint64_t looks : 8;   /* Of a raw sample; 0 for the first sight of a wait. */
        uint64_t holder : 24; /* The tid of the thread that held the lock, or 0. */
        uint64_t object : 28; /* The `number` of one of the process's wait_objects, or 0. */
    };
} wait_detail;

static inline wait_detail wait_detail_of(const recording_sample *sample)
{
    return (wait_detail){sample->detail};
}

/* "lock", "sleep" and so on. */
const char *wait_reason_name(wait_reason reason);
