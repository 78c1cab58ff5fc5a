/* Finds the other half of a unit that was compiled with -gsplit-dwarf, in the binary's package
 * (.dwp) or in the compiler's own file (.dwo). */
#pragma once

#include "symbols/debug_search.h"
#include "symbols/debug_unit.h"

/* Set `search`, and zero the rest. */
typedef struct {
    const debug_search *search;
    elf_file *package;
    bool has_sought_package;
    ARRAY(elf_file *) files;
    ARRAY(debug_unit *) units;
} split_units;

/* The unit that holds an open unit's entries: its split unit, or else itself. Warns when a split
 * unit is missing or is of another build. */
debug_unit *split_units_resolve(split_units *all, debug_unit *skeleton);

void split_units_free(split_units *all);
