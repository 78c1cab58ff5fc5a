/* What stands behind a module, for readers that want more of it than the names of its code. */
#pragma once

#include "symbols/debug_info.h"

typedef struct {
    binary *files;
    debug_info *debug; /* NULL without DWARF, and at SYMBOLS_TABLES. */
    const module_notes *notes;
} module_files;

/* Opens them if need be. The module must come from symbols_add_binary(). */
module_files module_files_of(symbols_module *module);
