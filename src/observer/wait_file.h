/* Writes the waits in an observed file: see docs/internals/recording-format.md. */
#pragma once

#include "base/array.h"
#include "observer/discovery.h"
#include "observer/remote_file.h"

/* Gives NULL if it cannot be made. */
remote_file *wait_file_create(const found_process *process);

/* The locks and files that one observed file has. Start it zeroed. */
typedef struct {
    map numbers;                  /* By a hash of what they are. */
    ARRAY(uint32_t) logged_parts; /* For each, the last part of time that has its record, plus 1. */
} wait_objects;

/* The number of a lock, given as a frame; or of the file at a path. 0 if there is no room.
 * `objects` has those of the file so far. */
uint32_t wait_file_object(wait_objects *objects, record_log *log, uint64_t time_ns, frame lock,
                          const char *path);

/* Where and why a thread waits. */
typedef struct {
    uint64_t callers;
    frame leaf;
    wait_reason reason;
    uint32_t object;
    pid_t holder;
} wait_place;

/* Part of a wait, up to `end_ns`: the fields of a RECORD_WAIT. */
typedef struct {
    uint64_t start_ns, end_ns, cost_ns;
    uint32_t looks;
    bool is_first_sight;
} wait_span;

void wait_file_add(record_log *log, const wait_place *place, const wait_span *span);
