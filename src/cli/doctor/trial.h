/* Records a short program and reads the result, with the commands that a user would type. */
#pragma once

#include <stdint.h>

#include "base/failure.h"

typedef struct {
    uint64_t samples;
    double whole_stacks;   /* The share of the time whose stacks reach the entry point. */
    uint64_t instructions; /* Of a trace. */
    bool saw_libc, saw_libc_lines;
} trial;

/* Uses the default settings, and leaves no file behind. Fails if no sample came. */
bool trial_record(trial *result, failure *why);

/* Likewise traces a program, and sets `instructions` alone. Fails if there were none. */
bool trial_trace(trial *result, failure *why);
