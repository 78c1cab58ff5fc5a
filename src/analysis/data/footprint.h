/* Estimates over how much memory some accesses are spread, from a few of their addresses. Two
 * samples fall on one page with a chance of one in the number of pages. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/map.h"

/* Of any number of groups, which count from 0. A zeroed one is empty and ready. */
typedef struct {
    ARRAY(struct footprint_group) groups;
    ARRAY(struct footprint_space) spaces;
    ARRAY(uint32_t) page_hits;
    map space_numbers, page_numbers;
} footprints;

void footprints_add(footprints *all, uint32_t group, uint32_t process, uint64_t address);

typedef struct {
    double bytes;        /* In one process. NAN if there were too few samples. */
    bool is_lower_bound; /* Too few pages came twice to tell more. */
} footprint;

footprint footprints_estimate(const footprints *all, uint32_t group);

void footprints_free(footprints *all);
