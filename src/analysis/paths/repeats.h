/* Exact queries for repeats in a sequence. Each thread is searched separately, so a path has one
 * part. Overlapping occurrences all count. */
#pragma once

#include "analysis/paths/path_list.h"
#include "base/failure.h"
#include "base/stage_progress.h"

typedef enum {
    REPEATS_LONGEST,   /* All repeats of the greatest length. */
    REPEATS_OF_LENGTH, /* All of `length` steps. */
    REPEATS_MAXIMAL,   /* Those of `length` or more that lose an occurrence if they grow. */
    REPEATS_PATTERN,   /* The `length` symbols of `pattern`, even if they occur once. */
} repeats_kind;

typedef struct {
    repeats_kind kind;
    uint32_t length;
    const uint32_t *pattern;
    size_t limit; /* The most paths to return. */
    stage_progress progress;
} repeats_query;

/* The most steps and positions in an answer, whose size can be quadratic in the sequence's. */
#define REPEATS_ANSWER_LIMIT 200000000ULL

/* Fills an empty list: those with the most steps in all their occurrences come first, and then
 * those that occur first. It fails only if the answer is too large. */
bool repeats_find(path_list *list, const sequence *run, const repeats_query *query, failure *why);
