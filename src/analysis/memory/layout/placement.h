/* Gives the instances of one scenario's variables their addresses, so that none overlaps any other
 * data.
 *
 * An instance that still fits and is not moved stays where it was. Any other goes to addresses that
 * no program has, chosen so that it starts in the same set of each cache as before, unless it is
 * moved. Small heap blocks go there with all that lies between them, and push it on or pull it in
 * as their sizes change. */
#pragma once

#include "analysis/cache/shape.h"
#include "analysis/memory/layout/heap_zones.h"
#include "analysis/memory/layout/layout.h"

/* Of one process. */
typedef struct {
    uint64_t next_spare; /* All above it is free. */
    uint64_t period;     /* Addresses that differ by this are in the same sets. */
    const heap_zones *zones;
    uint64_t *shifts; /* How far each zone moves; NULL if none does. */
} placement;

/* `zones` has at least the small blocks of these layouts' variables, and outlives the result. */
placement placement_new(const cache_setup *caches, const heap_zones *zones, const layout *shapes,
                        size_t shape_count);
void placement_free(placement *self);

/* Fills in where each part of an instance starts. Call it once for each instance. */
void placement_add(placement *self, const layout *shape, const data_instance *instance,
                   uint64_t *starts);
