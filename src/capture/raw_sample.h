/* One sample, on its way from whatever took it to the recording. */
#pragma once

#include "capture/call_stack.h"
#include "format/access.h"

typedef struct {
    record_kind kind; /* One of RECORD_*_SAMPLE. */
    uint64_t time_ns; /* Since the process's recording started. */
    uint64_t cost;    /* Above 0. */
    uint32_t cpu;
    uint32_t phase; /* A marker's id, or 0. */
    const call_stack *stack;
    const counter_set *counters; /* NULL unless the process has PROCESS_SAMPLE_COUNTERS. */
    const sample_access *access; /* NULL unless it has PROCESS_DATA. */
} raw_sample;
