/* What the steps of a path say by themselves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The length of the shortest path of which this is a multiple, or its own. */
uint32_t path_shape_root(const uint32_t *steps, uint32_t length);

/* How many different moves from one step to the next it makes, for each step: near 1 for a path
 * that never comes back, and near 0 for one that goes round a loop many times. Of a very long path
 * it is an estimate. */
double path_shape_variety(const uint32_t *steps, uint32_t length);

/* Whether one is a part or a rotation of the other. */
bool path_shape_is_related(const uint32_t *a, uint32_t a_length, const uint32_t *b,
                           uint32_t b_length);
