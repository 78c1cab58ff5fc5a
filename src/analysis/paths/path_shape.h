/* Properties of a path that follow from its steps alone: period, variety and containment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The length of the shortest path that gives this one when repeated, which may be `length`
 * itself. */
uint32_t path_shape_root(const uint32_t *steps, uint32_t length);

/* Scores how varied a path's transitions from step to step are: 1 - 1/length if all differ, and
 * otherwise that times the square of the distinct share. So a path that goes round a loop many
 * times scores near 0. It is an estimate for a very long path. `length` must be at least 2. */
double path_shape_variety(const uint32_t *steps, uint32_t length);

/* Whether one is a part or a rotation of the other. */
bool path_shape_is_related(const uint32_t *a, uint32_t a_length, const uint32_t *b,
                           uint32_t b_length);
