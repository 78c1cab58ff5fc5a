/* Names the heap blocks that a call stack allocates, by the user's source line and by their
 * type. */
#pragma once

#include "analysis/variables/module_data.h"

/* "main.c:42=struct particle" */
typedef struct {
    const char *given, *file, *type;
    uint32_t line;
    bool has_site, has_type;
} site_type;

typedef ARRAY(site_type) site_type_list;

/* The strings are made in `memory`. */
bool heap_sites_parse_type(const char *given, arena *memory, site_type *parsed, failure *why);

typedef struct {
    module_data *module; /* NULL outside any file. */
    uint64_t address;    /* The ELF address that the call returns to. */
} site_caller;

typedef struct {
    variables_variable *variable;
    const data_type *many, *one; /* A block as an array, and as one element and what trails it. */
    uint64_t header_size;
    bool has_one_element;
    bool is_guess;      /* Only a pointer to a struct says what the blocks hold. */
    uint64_t only_size; /* Unless 0, blocks of other sizes are of some other type. */
    /* How many callers decided the name. Those further out made no difference. */
    uint32_t callers_used;
} heap_site;

/* `callers` go outwards from the allocator's. `size` is that of the first block. */
heap_site heap_sites_name(catalog *all, site_type_list *types, const site_caller *callers,
                          size_t depth, trace_allocator allocator, uint64_t size);

/* The type of a block, or NULL. */
const data_type *heap_sites_type(heap_site *site, trace_allocator allocator, uint64_t size);
