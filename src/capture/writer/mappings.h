/* The set of address ranges at which a recording's file is mapped, so that a SIGBUS can be told
 * from the program's own. A zeroed set is empty. Async-signal-safe and lock-free. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t start; /* A multiple of CHUNK_ALIGNMENT, as is `size`. 0 stands for no mapping. */
    size_t size;
    bool survives_fork;
    bool is_inherited; /* It came through fork, and maps the parent's file. */
} mapping;

/* Gives zeroed private pages that are never given back, or NULL. */
typedef void *page_allocator(size_t size);

/* A thread has up to two chunks mapped, so most programs never need a second block of slots. */
enum { MAPPING_SLOTS = 63 };

typedef struct mapping_set {
    _Atomic uint64_t slots[MAPPING_SLOTS];
    struct mapping_set *_Atomic more;
} mapping_set;

/* Returns false if there is no memory. */
bool mappings_add(mapping_set *set, mapping added, page_allocator *allocate);

/* The mapping that holds `address`. */
mapping mappings_find(mapping_set *set, uint64_t address);

/* Removes that mapping, and unmaps it. */
void mappings_release(mapping_set *set, uint64_t address);

/* In a forked child: drops the mappings that the child does not have, and marks the rest. */
void mappings_after_fork(mapping_set *set);
void mappings_release_inherited(mapping_set *set);
