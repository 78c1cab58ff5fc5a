/* Chooses the steps of an event loop from the samples of all its turns, and puts them in order. */
#pragma once

#include "analysis/paths/sampled/context_tree.h"

/* What fell in one context. */
typedef struct {
    double samples, cost, cpu_cost, wait_cost;
    const char *wait; /* The reason of most of its waits. */
    /* Of the samples in timed turns: the sums of their weights and of their weighted offsets, and
     * of the squares of each. Offsets grow through the turn. */
    double placed, placed_squares, offsets, squares;
} loop_sums;

typedef struct {
    uint32_t context; /* A variant, with the call and the wait in which most of it lies. */
    bool is_poll;
    bool is_tied; /* The samples do not tell that it comes after the step before it. */
} loop_step;

typedef struct {
    ARRAY(loop_step) steps;
    uint32_t *step_of; /* For each context that there was: its step's index plus 1, or 0. */
} loop_steps;

/* `sums` has a row for each context, filled in for leaves; this adds them to their callers. `poll`
 * is the leaf in which the loop polls, or 0. */
loop_steps loop_steps_choose(context_tree *tree, loop_sums *sums, uint32_t poll);
void loop_steps_free(loop_steps *chosen);
