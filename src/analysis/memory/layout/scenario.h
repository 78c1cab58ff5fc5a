/* A set of changes, and the misses that the traced program would have with them. */
#pragma once

#include "analysis/cache/shape.h"
#include "analysis/memory/layout/layout.h"
#include "analysis/memory/replay.h"

typedef struct {
    uint64_t d1, ll; /* As in a report's totals. */
} miss_totals;

/* One figure to rank by, for which a last-level miss weighs as much as ten of the first level. */
static inline double miss_totals_cost(miss_totals misses)
{
    return (double)misses.d1 + 10 * (double)misses.ll;
}

/* Set `changes`, and zero the rest. */
typedef struct {
    change_list changes;
    ARRAY(layout) layouts;
    miss_totals misses;
} scenario;

typedef ARRAY(scenario) scenario_list;

/* Makes the layouts, once a pass has met the variables. A change goes to every variable of that
 * name that can take it, and fails if there is none. */
bool scenario_resolve(scenario *self, const variables *data, failure *why);
void scenario_free(scenario *self);
