/* Finds the variable at an address that a sample kept, by the same names as a trace's. */
#pragma once

#include "analysis/data/large_blocks.h"
#include "analysis/profile/code_names.h"
#include "analysis/variables/heap_sites.h"
#include "format/access.h"

typedef struct {
    code_names *names; /* Of the whole stacks. */
    catalog catalog;
    ARRAY(module_data *) modules; /* By the recording's numbers; NULL so far. */
    large_blocks blocks;
    ARRAY(struct block_site) sites;
    map site_by_stack;
} data_places;

typedef struct {
    const variables_variable *variable; /* Perhaps a placeholder. */
    const data_type *type;              /* Of this instance, or NULL. */
    uint64_t offset;
    uint64_t size; /* Of this instance, or 0. */
} data_place;

/* `names` should have SYMBOLS_LINES. `places` must not move. */
void data_places_open(data_places *places, code_names *names);
void data_places_close(data_places *places);

/* NULL for code outside any file. */
module_data *data_places_module(data_places *places, uint32_t module);

/* The access must have an address. */
data_place data_places_find(data_places *places, const sample_access *access, uint32_t process,
                            uint64_t time_ns);
