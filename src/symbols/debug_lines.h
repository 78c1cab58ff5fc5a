/* A unit's source files, and the line of each address. The two are read apart, since the lines
 * cost far more. A split unit has those of its skeleton. */
#pragma once

#include "symbols/debug_unit.h"

typedef struct {
    const char *file; /* Or NULL. Lives until the unit is closed. */
    uint32_t line;    /* Or 0. */
} source_place;

/* The path of a file that an entry of the unit gives by number, or NULL. */
const char *debug_lines_file(debug_unit *unit, entry_value number);

source_place debug_lines_find(debug_unit *unit, uint64_t address);

void debug_lines_free(debug_unit *unit);
