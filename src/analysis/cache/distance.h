/* Exact reuse distances: how many other lines were touched since a line was last. A fully
 * associative LRU cache of N lines hits exactly where that is below N. Memory follows the number of
 * distinct lines. */
#pragma once

#include <stdint.h>

#define DISTANCE_COLD UINT64_MAX

typedef struct distance_meter distance_meter;

distance_meter *distance_meter_new(void);
void distance_meter_free(distance_meter *meter);

/* DISTANCE_COLD for a line's first touch. */
uint64_t distance_touch(distance_meter *meter, uint64_t line);
