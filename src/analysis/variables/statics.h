/* A module's globals, statics and thread-locals: from DWARF, and else from its symbol table. */
#pragma once

#include "analysis/variables/module_data.h"

/* Opens the module, and goes through all of its units once, for their variables and their types. */
void statics_read(module_data *module);

/* The variable at an ELF address, or for SCOPE_TLS at an offset in the module's block. Bytes that
 * belong to no variable get a placeholder for their section. */
data_extent statics_find(module_data *module, variables_scope scope, uint64_t address);

/* The same, but only if DWARF describes a variable there. It narrows `found`. */
bool statics_find_described(module_data *module, variables_scope scope, uint64_t address,
                            data_extent *found);

/* Accepts NULL. */
void statics_free(struct statics *all);
