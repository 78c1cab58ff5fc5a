/* Compares two runs row by row, and says which changes are more than noise. It takes one measure of
 * cost at a time, whatever measured it. docs/internals/noise.md has the method. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/array.h"

typedef struct {
    const char *name, *module; /* The module may be NULL. */
    double cost;
    double variance; /* From sampling; 0 for an exact count. */
} diff_cost;

/* How slow the machine was during a run: the logarithm of the time of some fixed work. */
typedef struct {
    double value, variance; /* NAN if it is not known. */
} diff_pace;

/* One run. A zeroed side is empty and exact. */
typedef struct {
    ARRAY(diff_cost) rows; /* Equal rows add up. */
    diff_cost total;
    double sample_cost; /* Of a typical sample, which a row may lack by chance. */
    bool drifts;        /* The same work costs more at some times than at others. */
    diff_pace pace;
    size_t breadth; /* How few addresses hold 99% of the cost. */
} diff_side;

typedef struct {
    const char *name, *module;
    double old, new;
    double variance; /* Of the change. */
    double margin;   /* The largest change in its direction that noise would explain. */
    bool significant;
} diff_row;

typedef struct {
    ARRAY(diff_row) rows; /* The significant first, and then by the size of the change. */
    diff_row total;
    double slowdown; /* Of the machine, from the old run to the new: 1 for none, or NAN. */
} diff;

/* `drift` is the part of a cost by which equal runs may differ, or NAN to judge that from the runs.
 * The result points into the sides. */
diff diff_make(const diff_side *old, const diff_side *new, double drift);
void diff_free(diff *result);

/* Whether the total, or a row with at least 1% of either run, grew significantly and by more than
 * `limit` times its old cost. */
bool diff_row_fails(const diff *result, const diff_row *row, double limit);
