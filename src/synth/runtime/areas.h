/* Maps the memory that generators walk over. The kernel fills it, so that preparing a load adds
 * next to nothing to the misses and instructions of its user mode. */
#pragma once

#include "synth/runtime/generators.h"

typedef struct {
    uint64_t line;
    uint64_t sizes[AREA_COUNT]; /* Powers of two, or 0 where no generator needs the area. */
    unsigned threads;
    char *bases[AREA_COUNT];
} areas;

/* Sizes the areas for these step counts; INFINITY stands for an unknown count. Maps nothing. */
areas areas_plan(load_caches caches, const double steps[GENERATOR_COUNT], unsigned threads);

/* How much of them will be resident. */
uint64_t areas_bytes(const areas *self);

bool areas_map(areas *self, load_error *why);
void areas_unmap(areas *self);

walk areas_walk(const areas *self, area_id id, unsigned thread);

/* Untouched memory that starts on a huge page, with this advice for madvise(); or NULL. */
char *areas_reserve(uint64_t bytes, int advice);
enum { HUGE_PAGE = 2 << 20 };
