/* The functions of one unit, and the calls that were inlined into each. A function's body is read
 * only when an address falls in it. */
#pragma once

#include "base/map.h"
#include "symbols/debug_unit.h"

/* A function's code: out of line, or inlined at a call. */
typedef struct function_copy {
    entry_place origin;                 /* The entry that all copies of the function point to. */
    const struct function_copy *caller; /* What it was inlined into, or NULL. */
    entry_value call_file;
    uint32_t call_line;
} function_copy;

typedef struct unit_functions {
    debug_unit *unit;
    ARRAY(struct function_body) bodies;
    span_list by_address;
    map by_origin;
    bool is_complete;
} unit_functions;

/* `unit` must be open. */
unit_functions *unit_functions_read(debug_unit *unit);

/* The innermost copy at an address, or NULL. Copies are made in `memory`. */
const function_copy *unit_functions_find(unit_functions *all, uint64_t address, arena *memory);

/* The entry of the out-of-line function around an address, and where that is entered. */
entry_place unit_functions_body(unit_functions *all, uint64_t address, uint64_t *start);

/* Where the unit's out-of-line copy of a function starts, or 0 if none is known. */
uint64_t unit_functions_start_of(const unit_functions *all, entry_place origin);

/* Accepts NULL. */
void unit_functions_free(unit_functions *all);
