/* The lines of text that introduce a recording. Each is safe for a terminal. */
#pragma once

#include "analysis/profile/profile.h"

/* The first process's command, cut to `width` bytes. */
const char *overview_command(arena *memory, const recording *run, size_t width);

/* "2.03 s wall, 1.90 s user, 110 ms system, 12.3 MiB peak memory, 4 threads": all counted. */
const char *overview_usage(arena *memory, const recording *run);

/* "2.01 s of CPU time, 2,004 samples by task-clock" */
const char *overview_total(arena *memory, const profile *result);

/* A remark on a run that mostly waited, or NULL. */
const char *overview_waiting(arena *memory, const recording *run);
