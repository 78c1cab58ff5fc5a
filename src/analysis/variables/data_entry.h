/* Reads the attributes of a DWARF debugging entry (DIE) that are needed to name data. */
#pragma once

#include "symbols/debug_unit.h"

enum { MAX_ENTRY_DEPTH = 200 }; /* Damaged entries may nest, or refer to each other, without end. */

typedef enum {
    DATA_NAME,
    DATA_LINKAGE_NAME,
    DATA_ORIGIN, /* Or its specification. */
    DATA_FILE,
    DATA_LINE,
    DATA_TYPE,
    DATA_LOCATION, /* Of a variable or a member; of a function, its frame's base. */
    DATA_IS_DECLARATION,
    DATA_SIZE,
    DATA_ALIGNMENT,
    DATA_ENCODING,
    DATA_BIT_COUNT,
    DATA_FIRST_BIT,
    DATA_BITS_FROM_TOP,
    DATA_LOWER_BOUND,
    DATA_UPPER_BOUND,
    DATA_COUNT,
    DATA_DESCRIPTOR,
    /* Of a unit's root. */
    DATA_LANGUAGE,
    DATA_LOCATION_LISTS_BASE,
    DATA_FIELD_COUNT,
} data_field;

typedef struct {
    entry_place place;
    Dwarf_Half tag; /* 0 if there is no such entry. */
    entry_value fields[DATA_FIELD_COUNT];
} data_entry;

void data_entry_read(debug_unit *unit, Dwarf_Die die, data_entry *entry);
void data_entry_read_at(entry_place place, data_entry *entry);

/* Where the reference in one of its fields leads. */
entry_place data_entry_follow(const data_entry *entry, data_field field);

/* What an entry says of a variable or a function, with what its origins say. */
typedef struct {
    const char *name, *linkage_name, *file; /* Or NULL. */
    uint32_t line;
    entry_place type; /* A function's is that of its result. */
} data_declaration;

data_declaration data_entry_declaration(entry_place place);

/* A function's name, demangled; or NULL. */
const char *data_declaration_function(const data_declaration *declared, arena *memory);
