/* The exact questions about a sequence. Each thread is searched by itself, so a path has one part,
 * and occurrences that overlap all count. */
#pragma once

#include "analysis/paths/path_list.h"
#include "base/failure.h"
#include "base/stage_progress.h"

typedef enum {
    REPEATS_LONGEST,   /* All that are as long as any. */
    REPEATS_OF_LENGTH, /* All of `length` steps. */
    REPEATS_MAXIMAL,   /* Those of `length` or more that lose an occurrence if they grow. */
    REPEATS_PATTERN,   /* The `length` symbols of `pattern`, even if they occur once. */
} repeats_kind;

typedef struct {
    repeats_kind kind;
    uint32_t length;
    const uint32_t *pattern;
    size_t limit; /* Of paths. */
    stage_progress progress;
} repeats_query;

/* Of steps and positions in an answer, which can have the square of the sequence's size. */
#define REPEATS_ANSWER_LIMIT 200000000ULL

/* Fills an empty list: those with the most steps in all their occurrences come first, and then
 * those that occur first. It fails only if the answer is too large. */
bool repeats_find(path_list *list, const sequence *run, const repeats_query *query, failure *why);
