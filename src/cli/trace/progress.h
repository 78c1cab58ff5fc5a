/* What 'sect trace' says while the program runs, and when it has ended. */
#pragma once

#include "base/arena.h"
#include "tracer/packer/packer.h"

/* Starts a thread that prints the packers' notices and, on a terminal, a progress line. */
void trace_progress_start(packer_status *status, bool is_quiet);

/* Removes the line, and prints the notices that are left. */
void trace_progress_stop(void);

/* "1.2 G instructions, 400 M accesses, 31.0 MiB" */
const char *trace_progress_describe(arena *memory, uint64_t instructions, uint64_t accesses,
                                    uint64_t bytes);
