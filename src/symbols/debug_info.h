/* The inlined functions and the lines at an address, from a binary's DWARF. */
#pragma once

#include "symbols/binary.h"
#include "symbols/debug_lines.h"

typedef struct debug_info debug_info;

typedef struct {
    const char *name; /* Demangled. */
    const char *file; /* Where it is defined, or NULL. */
    uint64_t scope;   /* As in a code_range. */
    bool is_artificial;
    const symbols_function *known; /* For the caller to cache its object in; NULL at first. */
} debug_function;

typedef struct {
    debug_function *function; /* NULL in the last frame, if DWARF does not name the function. */
    source_place place;
} debug_frame;

typedef ARRAY(debug_frame) debug_frame_list;

/* NULL if the binary has no DWARF. The binary must outlive the result. */
debug_info *debug_info_open(binary *files);

/* Appends the frames at an address, innermost first; none if no unit covers it. Their places are
 * filled in only at SYMBOLS_LINES. */
void debug_info_find(debug_info *info, uint64_t address, debug_frame_list *frames);

/* As unit_functions_body(). */
entry_place debug_info_body(debug_info *info, uint64_t address, uint64_t *start);

/* Calls `visit` with each unit that can be read, open. It may be closed again afterwards. */
void debug_info_each_unit(debug_info *info, void (*visit)(debug_unit *unit, void *context),
                          void *context);

/* Accepts NULL. */
void debug_info_close(debug_info *info);
