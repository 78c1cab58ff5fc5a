/* What the steps of a path say by themselves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The length of the shortest path of which this is a multiple, or its own. */
uint32_t path_shape_root(const uint32_t *steps, uint32_t length);

/* From how many of its moves, from one step to the next, differ: 1 - 1/length if they all do, and
 * that times the square of their share otherwise. So it is near 0 for a path that goes round a loop
 * many times. Of a very long path it is an estimate. It needs two steps. */
double path_shape_variety(const uint32_t *steps, uint32_t length);

/* Whether one is a part or a rotation of the other. */
bool path_shape_is_related(const uint32_t *a, uint32_t a_length, const uint32_t *b,
                           uint32_t b_length);
