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

/* What a load does with files, sockets and other threads. The first four are bytes, and the calls
 * say into how many pieces to cut them. */
typedef enum {
    FILE_READ,
    FILE_WRITE,
    SOCKET_READ, /* At most SOCKET_WRITE. */
    SOCKET_WRITE,
    READ_CALLS,
    WRITE_CALLS,
    SYNC, /* Calls of fdatasync(). */
    WAKE, /* Round trips to another thread, of two context switches each. */
    TRAFFIC_COUNT
} traffic_id;

typedef struct {
    double of[TRAFFIC_COUNT];
} traffic;

enum { MAX_THREADS = 1024 };

typedef struct {
    unsigned core; /* Only in a load of cores. */

    /* Fixed work. */
    unsigned threads;
    uint64_t steps[GENERATOR_COUNT]; /* Of all its threads together. */
    double sleep;                    /* Seconds, of each thread. */
    uint64_t memory;                 /* Resident bytes, or 0 to add none. */
    traffic traffic;                 /* Of all its threads together. */

    /* The targets of hold mode, used in place of the fixed work: cores, faults a second, and
     * bytes. */
    double seconds, cpu, system, faults, rss;
    traffic rates; /* A second. Its SYNC is the seconds spent in those calls. */
} load_slice;

/* The bytes of the caches that the load was fitted to, and of their longest line. */
typedef struct {
    uint64_t i1, d1, ll, line;
} load_caches;

typedef struct {
    load_caches caches;
    const load_slice *slices;
    size_t slice_count;
    /* Or 0. So many slices at a time then play side by side, each by one thread on its own core. */
    unsigned core_count;
    bool has_traffic; /* Some slice does, as fixed work or as a target. */
} load;

/* Seconds, faults and context switches so far, and resident bytes now. */
typedef struct {
    double cpu, system, faults, memory, switches;
} load_usage;

/* Why a load cannot be played. */
typedef struct {
    char text[256];
} load_error;
