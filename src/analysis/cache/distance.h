/* Measures exact reuse distances: how many other cache lines were touched since a line's last
 * touch. A fully associative LRU cache of N lines hits exactly when that is below N. Memory is
 * proportional to the number of distinct lines. */
#pragma once

#include <stdint.h>

#define DISTANCE_COLD UINT64_MAX

typedef struct distance_meter distance_meter;

distance_meter *distance_meter_new(void);
void distance_meter_free(distance_meter *meter);

/* DISTANCE_COLD for a line's first touch. */
uint64_t distance_touch(distance_meter *meter, uint64_t line);
