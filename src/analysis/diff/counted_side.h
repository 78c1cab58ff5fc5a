/* Makes one side of a comparison from a trace. It is exact. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/memory/measure.h"

typedef struct {
    const char *path;
    uint64_t build; /* Equal for the same build of a file of the same name. */
} counted_binary;

/* Start from a zeroed one. */
typedef struct {
    diff_side side;
    ARRAY(counted_binary) binaries;
    const char *lost_binary; /* One that has changed or gone since it was traced, or NULL. */
    arena memory;
} counted_side;

/* Reads the trace once, for `binaries` and `lost_binary`. */
void counted_side_survey(counted_side *counted, const replay_source *source);

/* Fills `side`, with names that hold from one version of a program to the next. Both must have
 * been surveyed, if the profile is by function. The rows point into `profile`. */
void counted_side_fill(counted_side *counted, const memory_profile *profile, measure which,
                       const counted_side *other);

void counted_side_free(counted_side *counted);
