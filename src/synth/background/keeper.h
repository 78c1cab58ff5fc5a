/* The process between us and a background command. Orphans become its children, so it can count
 * and stop them all; and it learns of our end from a pipe, so it does that even after SIGKILL. */
#pragma once

#include <stdatomic.h>

#include "synth/runtime/load.h"

typedef struct {
    const char *const *arguments; /* The program's path first, and NULL last. */
    bool is_watched;              /* Its usage is wanted. */
    const char *scratch;          /* A directory to remove in the end, or NULL. */
} keeper_orders;

typedef struct {
    _Atomic double cpu, system, faults, memory;
} shared_usage;

/* In shared memory. Only the keeper writes it. */
typedef struct {
    shared_usage command, keeper;
    atomic_int start_error;
    atomic_int wait_status;   /* Of the first process, if it ended by itself; or 0. */
    _Atomic uint64_t seen_ns; /* When this was all true, on the monotonic clock. */
    atomic_bool has_ended, has_survivors;
} keeper_report;

/* Runs in a new child with all signals blocked, until `leash` can be read. */
_Noreturn void keeper_serve(const keeper_orders *orders, int leash, keeper_report *report);
