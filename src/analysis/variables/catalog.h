/* Numbers the variables and their fields. */
#pragma once

#include "analysis/variables/variables.h"
#include "base/string_pool.h"

/* A zeroed catalog is empty and ready. */
typedef struct {
    arena memory;
    string_pool strings;
    ARRAY(variables_variable *) variables;
    ARRAY(const variables_field *) fields;
    map by_identity, by_path, by_members, by_access;
} catalog;

/* Finds or adds the variable with the description's scope, names, line and type size. `distinction`
 * tells apart variables that agree in all of those. The strings are copied. */
variables_variable *catalog_variable(catalog *all, variables_variable description,
                                     uint64_t distinction);

/* The placeholder variable for bytes of a scope that have no name. */
variables_variable *catalog_unnamed(catalog *all, variables_scope scope);

/* The field at an offset. `type` is that of the instance, or NULL; `leaf` is filled in. */
uint32_t catalog_field(catalog *all, const variables_variable *variable, const data_type *type,
                       uint64_t offset, data_leaf *leaf);

/* The field that `size` bytes from `offset` on cover, or the group of them if they are several.
 * Padding counts only where they cover nothing else. */
uint32_t catalog_covered(catalog *all, const variables_variable *variable, const data_type *type,
                         uint64_t offset, uint64_t size);

void catalog_free(catalog *all);
