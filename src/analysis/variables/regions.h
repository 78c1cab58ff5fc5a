/* The address ranges of a process that come and go: modules, heap blocks, mappings, and each
 * thread's thread-locals. */
#pragma once

#include "analysis/variables/address_map.h"
#include "analysis/variables/module_data.h"

typedef enum { REGION_MODULE, REGION_THREAD_LOCALS, REGION_BLOCK, REGION_MAPPING } region_kind;

typedef struct {
    uint64_t serial; /* It changes when the region does. */
    uint64_t start, end;
    uint64_t origin; /* Of its ELF addresses, or of its first element. */
    union {
        const data_type *type; /* Of a block or a mapping, or NULL. */
        module_data *module;
    };
    union {
        uint64_t born;
        const trace_thread *owner; /* Of thread-locals. */
    };
    uint32_t variable;
    region_kind kind;
} region;

/* The map's other values. The regions are numbered from REGION_FIRST. */
enum { REGION_UNKNOWN, REGION_ALLOCATORS, REGION_FIRST, REGION_CHUNK = 1024 };

/* A zeroed list is empty and ready. Regions never move, and their memory is used again. */
typedef struct {
    address_map by_address;
    ARRAY(region *) chunks;
    ARRAY(uint32_t) spare, wide; /* `wide` has the live ones that are not blocks. */
    uint32_t count;
    uint64_t last_serial;     /* It changes with every addition or mark. */
    uint64_t unknown_version; /* It changes whenever memory may have stopped being unknown. */
} region_list;

static inline region *regions_at(const region_list *all, uint32_t number)
{
    return &all->chunks.items[(number - REGION_FIRST) / REGION_CHUNK]
                             [(number - REGION_FIRST) % REGION_CHUNK];
}

/* It covers whatever was at its addresses. */
void regions_add(region_list *all, region added);

/* The region stays readable until the next is added. */
void regions_remove(region_list *all, uint32_t number);

/* Marks memory that is in no region yet as REGION_UNKNOWN or REGION_ALLOCATORS. */
void regions_mark(region_list *all, uint64_t start, uint64_t end, uint32_t mark);

void regions_free(region_list *all);
