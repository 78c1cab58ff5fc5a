/* Compares the runs read so far, applies --fail-above, and puts the outcome into words. */
#pragma once

#include "cli/diff/diff.h"

enum { EXIT_INCONCLUSIVE = 3 };

typedef struct {
    diff changes; /* Free it. */
    diff_method method;
    /* Why the runs may not stand for their builds, with the remedy; or NULL. */
    const char *doubt;
    /* With a gate: */
    diff_verdict verdict;
    const char *reason;
} judgement;

judgement verdict_judge(comparison *job);

/* "pass", "fail" or "inconclusive". */
const char *verdict_name(diff_verdict verdict);
int verdict_exit_status(diff_verdict verdict);

/* A cost as a percentage of the old total, with its sign: "+2.1%". */
const char *verdict_part_of_total(arena *memory, const diff *changes, double cost);
