/* The costs of a trace that can be compared, exported or set beside source. */
#pragma once

#include "analysis/memory/memory_profile.h"

#define MEASURE_NAMES                                                                              \
    "instructions|accesses|reads|writes|d1-misses|ll-misses|i1-misses|branch-misses"
typedef enum {
    MEASURE_INSTRUCTIONS,
    MEASURE_ACCESSES,
    MEASURE_READS,
    MEASURE_WRITES,
    MEASURE_D1_MISSES,
    MEASURE_LL_MISSES,
    MEASURE_I1_MISSES,
    MEASURE_BRANCH_MISSES,
    MEASURE_COUNT,
} measure;

typedef struct {
    const char *key; /* As in the JSON of 'sect-mem report'. */
    const char *heading;
    bool is_simulated; /* And otherwise counted. */
    bool is_of_code;   /* It belongs to instructions, so variables have no value for it. */
} measure_info;

extern const measure_info measures[MEASURE_COUNT];

/* "counted" or "simulated". */
const char *measure_basis(measure which);

uint64_t measure_of(const memory_counts *counts, measure which);
