/* Decodes DWARF location expressions and lists. Only locations that need no run-time values are
 * kept. */
#pragma once

#include "analysis/variables/data_entry.h"

typedef enum {
    AT_UNKNOWN,
    AT_ADDRESS,    /* `offset` is an ELF address. */
    AT_THREAD,     /* In the module's block of thread-locals. */
    AT_FRAME_BASE, /* From the base that the function names. */
    AT_CALL_FRAME, /* From the canonical frame address. */
    AT_POINTED,    /* From where a register points. */
    AT_REGISTER,   /* Its value is the register's plus `offset`. */
} location_kind;

typedef struct {
    uint64_t start, end; /* The code in which it holds; 0 and UINT64_MAX for the whole scope. */
    location_kind kind;
    bool is_indirect; /* What is there is the variable's address. */
    unsigned dwarf_register;
    uint64_t offset;
    uint64_t piece_start, piece_size; /* The bytes of the variable that are here; 0, 0 for all. */
} data_location;

typedef ARRAY(data_location) location_list;

/* Appends what the entry's DATA_LOCATION gives, as one expression or as a list. */
void locations_read(const data_entry *entry, location_list *found);
