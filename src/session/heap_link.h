/* What libsect-heap.so and libsect.so know of each other. The first chooses allocations, and the
 * second writes them down. Neither links to the other, so they may be loaded in any order. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

typedef struct {
    allocation_kind kind;
    uint64_t address, size, added, interval, serial; /* As in RECORD_ALLOCATION. */
} heap_allocation;

/* The bytes by which an allocation is sampled. By its size alone, a sample of one byte would stand
 * for so many calls that it drowned the rest. */
static inline uint64_t heap_sampled_bytes(uint64_t size)
{
    return size | 31;
}

/* Given by the agent. Its functions leave errno alone, and call no allocator. */
typedef struct {
    bool samples;      /* Whether to sample by bytes. */
    uint64_t interval; /* Their mean distance; 1 takes all, and 0 leaves it to the library. */
    bool takes_large;  /* Every block of LARGE_BLOCK_BYTES or more. */

    bool (*log_allocation)(const heap_allocation *allocation); /* False if it did not. */
    void (*log_free)(uint64_t serial);
    void (*log_unmap)(uint64_t address, uint64_t size, uint64_t next_serial);
    void (*log_interval)(uint64_t interval);
    void *(*allocate_pages)(size_t size);
} heap_recorder;

typedef struct {
    uint64_t start, size;
} heap_code_range;

enum { HEAP_NEW_FORMS = 8 };

/* Given by the library. */
typedef struct {
    /* Returns the NOTE_HEAP_* that say why it cannot see the allocator, or 0. */
    uint32_t (*start)(const heap_recorder *recorder);
    void (*after_fork)(void); /* In the child. */

    /* Known once it has started: the C library's mmap, and each operator new that calls malloc. */
    uint64_t mmap_code;
    heap_code_range new_code[HEAP_NEW_FORMS];
} heap_library;

/* The name changes whenever this header does, so that two releases do not meet. */
#define HEAP_LIBRARY sect_heap_library_1
#define HEAP_LIBRARY_FILE "libsect-heap.so"

extern __attribute__((visibility("default"))) heap_library HEAP_LIBRARY;
