/* Makes one run of a comparison from a trace. It is exact. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/memory/measure.h"

typedef struct {
    const char *path;
    uint64_t build; /* See diff_build_of(). */
} traced_binary;

typedef struct {
    ARRAY(traced_binary) all; /* Free it. */
    const char *lost;         /* One that has changed or gone since it was traced, or NULL. */
} traced_binaries;

/* Reads the whole trace. The paths are copied into `memory`. */
traced_binaries counted_run_find_binaries(arena *memory, const replay_source *source);

/* Its rows have names that hold from one version of a program to the next, copied into `memory`. */
diff_run counted_run_make(arena *memory, const memory_profile *profile, measure which,
                          const traced_binaries *binaries);
