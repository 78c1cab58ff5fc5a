/* Cuts a sequence of samples where the mix of their classes changes, and tells which of the
 * segments are alike. docs/internals/timeline.md has the method. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef struct {
    uint64_t time_ns;
    uint32_t class;
} classed_sample;

typedef struct {
    size_t start, end; /* Positions among the samples. */
    uint32_t kind;     /* From 0, in order of first appearance. Neighbours differ. */
} change_segment;

typedef ARRAY(change_segment) change_segments;

/* The samples are in order of time, and their classes are below `class_count`. The segments cover
 * them all. Release the result with array_free(). */
change_segments change_points_find(const classed_sample *samples, size_t count,
                                   uint32_t class_count, uint64_t shortest_ns);
