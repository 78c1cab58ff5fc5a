/* What is known of a range of code without DWARF. */
#pragma once

#include <stdint.h>

/* The scope of a nameless range that is only a gap between functions, and may hold several. */
#define CODE_RANGE_GAP UINT64_MAX

typedef struct {
    uint64_t start, size;
    const char *name; /* Demangled, or NULL if only the bounds are known. */
    const char *file; /* Of a static function, or NULL. */
    uint64_t scope;   /* Equal names are one function if their scopes are equal too. */
    uint64_t order;   /* Where ranges overlap, the highest holds. */
} code_range;
