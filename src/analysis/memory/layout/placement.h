/* Gives the instances of changed variables their addresses, so that none overlaps any other data.
 *
 * An instance that still fits and is not moved stays where it was. Any other goes to addresses that
 * no program has, chosen so that it starts in the same set of each cache as before, unless it is
 * moved. Small heap blocks that followed one another still do, at their new sizes. */
#pragma once

#include "analysis/cache/shape.h"
#include "analysis/memory/layout/layout.h"

typedef struct {
    uint64_t next;   /* All above it is free. */
    uint64_t period; /* Addresses that differ by this are in the same sets. */
} spare_addresses;

spare_addresses placement_spare_addresses(const cache_setup *caches);

/* The new addresses of one variable in one process. Set `shape`, and zero the rest. */
typedef struct {
    const layout *shape;
    ARRAY(uint64_t) starts;           /* Of each part of each instance. */
    uint64_t old_end, new_end, limit; /* Of the last that was placed, and of the room after it. */
} placement;

/* Places the next instance. */
void placement_add(placement *self, spare_addresses *spare, uint64_t address, uint64_t size);

static inline const uint64_t *placement_starts(const placement *self, size_t instance)
{
    return self->starts.items + instance * self->shape->parts.count;
}
