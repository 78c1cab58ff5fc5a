/* The case base: targets that were solved before, with the offsets that solved them.
 *
 * Cases hold only on the machine, with the meter and with the generators that made them, so each
 * such key has a file of its own. A file is a cache: one that cannot be read is started anew. */
#pragma once

#include "base/array.h"
#include "base/failure.h"
#include "synth/metrics.h"

enum { MAX_CASES = 1000 };

typedef struct {
    metric_values targets, offsets;
} solved_case;

/* A zeroed base is empty, and is kept in no file. */
typedef struct {
    ARRAY(solved_case) cases; /* The oldest first. */
    char *key, *path;
} case_base;

/* $XDG_CACHE_HOME/sect or ~/.cache/sect, to be freed; or NULL. */
char *cases_default_directory(void);

/* `meter` describes the meter, with whatever changes what it reads. */
void cases_open(case_base *base, const char *directory, const char *meter);
bool cases_save(const case_base *base, failure *why);
void cases_free(case_base *base);

/* Of the cases with the same metrics, the nearest by Euclidean distance over standard scores. NULL
 * if there is none. Valid until the base changes. */
const solved_case *cases_nearest(const case_base *base, const metric_values *targets);

/* Adds a case, in place of `replaced` unless that is NULL. */
void cases_retain(case_base *base, const solved_case *solved, const solved_case *replaced);
