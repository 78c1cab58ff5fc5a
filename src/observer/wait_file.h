/* Writes a process's observed file: see "Observed files" in docs/internals/recording-format.md. For
 * one thread. What finds no room is left out, and readers show it as not sampled. */
#pragma once

#include "base/arena.h"
#include "capture/writer/writer.h"
#include "observer/discovery.h"

typedef struct {
    writer out;
    int descriptor;
    map objects; /* By a hash of what they are. */
    arena memory;
} wait_file;

/* Gives NULL if it cannot be made. */
wait_file *wait_file_create(const found_process *process);

/* Release its logs first. Accepts NULL. */
void wait_file_close(wait_file *file);

/* Makes this the file that is being written. Call it before any use of its logs. */
void wait_file_select(wait_file *file);

/* See writer_absorb_fault(). */
bool wait_file_absorb_fault(void *address);

/* The number of a lock, given as a frame; or of the file at a path. 0 if there is no room. */
uint32_t wait_file_object(wait_file *file, record_log *log, uint64_t time_ns, frame lock,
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
