/* A load in the form that is played: slices with a step count for each generator. This folder may
 * use only the C library, because an emitted load is these files joined together. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes when a step of any generator does. */
enum { GENERATOR_VERSION = 1 };

typedef enum {
    DEPENDENT,
    INDEPENDENT,
    LOAD_L1,
    STORE_L1,
    LOAD_L2,
    STORE_L2,
    LOAD_LL,
    STORE_LL,
    LOAD_MEMORY,
    STORE_MEMORY,
    CHASE_MEMORY,
    FETCH_L2,
    FETCH_MEMORY,
    BRANCH,
    SYSTEM, /* It and the next spend their time in the kernel. */
    FAULTS,
    GENERATOR_COUNT
} generator_id;

enum { MAX_THREADS = 1024 };

typedef struct {
    /* Fixed work. */
    unsigned threads;
    uint64_t steps[GENERATOR_COUNT]; /* Of all its threads together. */
    double sleep;                    /* Seconds, of each thread. */
    uint64_t memory;                 /* Resident bytes, or 0 to add none. */

    /* The targets of hold mode, used in place of the fixed work: cores, faults a second, and
     * bytes. */
    double seconds, cpu, system, faults, rss;
} load_slice;

/* The bytes of the caches that the load was fitted to, and of their longest line. */
typedef struct {
    uint64_t i1, d1, ll, line;
} load_caches;

typedef struct {
    load_caches caches;
    const load_slice *slices;
    size_t slice_count;
} load;

/* Seconds and faults so far, and resident bytes now. */
typedef struct {
    double cpu, system, faults, memory;
} load_usage;

/* Why a load cannot be played. */
typedef struct {
    char text[256];
} load_error;
