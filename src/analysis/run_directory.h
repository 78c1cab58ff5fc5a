/* Tells recordings and traces from each other and from everything else. */
#pragma once

#include "session/run.h"

/* &run_recording, &run_trace, or NULL if `path` is neither. */
const run_kind *run_directory_kind(const char *path);

/* A descriptor of the directory, if it is of this kind and of a version that can be read; or -1. */
int run_directory_open(const run_kind *kind, const char *path, failure *why);

typedef struct {
    bool is_job;   /* Its ranks each joined it. */
    uint32_t size; /* How many the launcher started, or 0 if it did not say. */
} run_job;

run_job run_directory_job(int directory);

/* The name of the one in the current directory that began last; NULL if there is none. A NULL
 * `kind` takes either. Release it with free(). */
char *run_directory_find_newest(const run_kind *kind, failure *why);
