/* The generators: small loops that each drive mainly one metric. They are assembly, so a step is
 * the same under every compiler. */
#pragma once

#include "synth/runtime/load.h"

/* The memory that generators walk over, each sized to miss one cache and fit the next. */
typedef enum {
    AREA_NONE,
    AREA_L1,
    AREA_L2,
    AREA_LL,
    AREA_MEMORY,
    AREA_CODE_L2,
    AREA_CODE_MEMORY,
    AREA_FAULTS,
    AREA_COUNT
} area_id;

static inline bool area_is_code(area_id id)
{
    return id == AREA_CODE_L2 || id == AREA_CODE_MEMORY;
}

/* A step of a data generator touches the same offset in each part of its area. */
enum { AREA_PARTS = 4 };
enum { CODE_PAGE = 4096, CODE_LINE = 64, FAULT_PAGES = 64, WRONG_BRANCHES_IN_STEP = 4 };

/* One thread's place in an area. The next offset is (5 * offset + increment) & mask: there is no
 * stride for a prefetcher to find, and no offset comes again before all have. */
typedef struct {
    char *base;
    uint64_t offset, increment, mask;
} walk;

typedef struct {
    const char *name;
    void (*run)(uint64_t steps, walk *at); /* At least one step. */
    area_id area;
    unsigned instructions; /* In a step; in the kernel, as many as would take as long. */
    unsigned reads, writes;
} generator;

extern const generator generators[GENERATOR_COUNT];

/* What FETCH_L2 and FETCH_MEMORY run copies of: one jump in each line, in a scattered order. */
extern const char generator_code_page[CODE_PAGE];
