/* A cache of solved cases: the targets of earlier slices, each with the controller offsets that met
 * them. A case holds only for the machine, meter and generator version that made it, so each
 * combination has its own file. A file that cannot be read is started anew. */
#pragma once

#include "base/array.h"
#include "base/failure.h"
#include "synth/metrics.h"

/* Every slice searches all cases, so their number is bounded. */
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

/* Loads the cases for this machine. `meter` names the meter and any settings that affect its
 * readings. */
void cases_open(case_base *base, const char *directory, const char *meter);
bool cases_save(const case_base *base, failure *why);
void cases_free(case_base *base);

/* Of the cases with the same metrics, the nearest by Euclidean distance over standard scores. NULL
 * if there is none. Valid until the base changes. */
const solved_case *cases_nearest(const case_base *base, const metric_values *targets);

/* Adds a case, in place of `replaced` unless that is NULL. */
void cases_retain(case_base *base, const solved_case *solved, const solved_case *replaced);
