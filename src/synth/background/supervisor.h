/* The supervisor: a process between sect-synth and a background command. It adopts the command's
 * orphans, so it can count and stop them all. It learns of sect-synth's end from a pipe, so it
 * stops them even after a SIGKILL. */
#pragma once

#include <stdatomic.h>

#include "synth/runtime/load.h"

typedef struct {
    const char *const *arguments; /* The program's path first, and NULL last. */
    bool is_watched;              /* Whether to measure its resource usage. */
    const char *scratch;          /* A directory to remove in the end, or NULL. */
} supervisor_options;

typedef struct {
    _Atomic double cpu, system, faults, memory;
} shared_usage;

/* In shared memory. Only the supervisor writes it. */
typedef struct {
    shared_usage command, supervisor;
    atomic_int start_error;
    atomic_int wait_status;   /* Of the first process, if it ended by itself; or 0. */
    _Atomic uint64_t seen_ns; /* When the report was last updated, on the monotonic clock. */
    atomic_bool has_ended, has_survivors;
} supervisor_report;

/* The supervisor's main function. Call it in a new child with all signals blocked. It stops the
 * command and exits when `stop_pipe` becomes readable. */
_Noreturn void supervisor_serve(const supervisor_options *options, int stop_pipe,
                                supervisor_report *report);
