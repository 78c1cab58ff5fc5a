/* What a binary says about the instruction behind a sample's access. The agent sees only a little
 * code and no DWARF, so this checks its reading against the whole function, and adds the type. */
#pragma once

#include "analysis/variables/pointer_value.h"
#include "format/access.h"

typedef struct {
    /* Another instruction may have run last, or there is none at that address. */
    bool is_doubtful;
    bool has_doubtful_address; /* It was worked out from code that need not have run. */
    /* Of a load that replaces its own base: the next address is in data of the same kind. */
    bool is_chase;
    uint64_t address;      /* Of the instruction. */
    uint16_t size;         /* Of the access; 1 if the binary is gone. */
    uint64_t displacement; /* That the agent left out. */

    /* By the declared type of the pointer that it goes through, it is `offset` bytes into `type`.
     */
    const data_type *type; /* Or NULL. */
    uint64_t offset;
    const char *pointer; /* Or NULL. */
} access_site;

/* A zeroed one is empty and ready. */
typedef struct {
    ARRAY(access_site) sites;
    ARRAY(struct function_code *) functions;
    map site_numbers, function_numbers;
    arena memory;
} access_sites;

/* Gives an index in `sites`. `location` is any number that stands for the module and the sampled
 * address. `module` is NULL for code outside any file. */
uint32_t access_sites_find(access_sites *all, uint32_t location, module_data *module,
                           uint64_t sampled, const sample_access *access);

void access_sites_free(access_sites *all);
