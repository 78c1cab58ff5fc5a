/* The stream of allocations. A sample is a moment, and its cost is the bytes that it stands for. */
#pragma once

#include "analysis/recording/stream_reader.h"

extern const stream_type heap_stream;

/* The fields of a RECORD_ALLOCATION. */
typedef struct {
    sample_record sample; /* Its cost is the bytes that the call added. */
    uint64_t size, interval, serial, kind, address;
} allocation_record;

/* Returns false if the record is malformed. */
bool heap_decode_allocation(record_cursor *at, allocation_record *record);

/* The chance that the allocation had of being sampled. */
float heap_chance(const allocation_record *record);

/* Why the process's allocator could not be seen, and what to do; or NULL. */
const char *heap_obstacle(const recording_process *process);
