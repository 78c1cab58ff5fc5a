/* The attributes of a DWARF entry that bear on naming code, read in one pass. */
#pragma once

#include "symbols/libdwarf_adapter.h"

typedef enum {
    ENTRY_NAME,
    ENTRY_LINKAGE_NAME,
    ENTRY_ORIGIN,
    ENTRY_SPECIFICATION,
    ENTRY_EXTERNAL,
    ENTRY_ARTIFICIAL,
    ENTRY_DECLARED_FILE,
    ENTRY_DECLARED_LINE,
    ENTRY_CALL_FILE,
    ENTRY_CALL_LINE,
    ENTRY_LOW_ADDRESS,
    ENTRY_HIGH_ADDRESS,
    ENTRY_RANGES,
    /* Of a unit's root. */
    ENTRY_LINES,
    ENTRY_DIRECTORY,
    ENTRY_SPLIT_NAME,
    ENTRY_SPLIT_ID,
    ENTRY_ADDRESSES_BASE,
    ENTRY_RANGE_LISTS_BASE,
    ENTRY_SPLIT_RANGES_BASE,
    ENTRY_FIELD_COUNT,
} entry_field;

typedef enum {
    VALUE_ABSENT,
    VALUE_STRING,
    VALUE_NUMBER,
    VALUE_ADDRESS,
    VALUE_INDEX,            /* Into the unit's table of addresses, or of lists. */
    VALUE_OFFSET,           /* Into another section. */
    VALUE_UNIT_REFERENCE,   /* From the start of the entry's unit. */
    VALUE_FILE_REFERENCE,   /* From the start of .debug_info. */
    VALUE_SHARED_REFERENCE, /* From the start of the dwz file's. */
    VALUE_BLOCK,            /* `number` bytes at `string`. */
} value_kind;

typedef struct {
    value_kind kind;
    uint64_t number;
    const char *string; /* Lives as long as the sections. */
} entry_value;

typedef struct {
    uint64_t offset; /* In its unit. */
    entry_value fields[ENTRY_FIELD_COUNT];
} debug_entry;

/* A field that cannot be read is absent. */
void debug_entry_read(const libdwarf_session *session, Dwarf_Die die, debug_entry *entry);

/* For other sets of attributes: each that a row lists goes to values[field]. */
typedef struct {
    Dwarf_Half attribute;
    unsigned field;
} entry_row;

void debug_entry_read_rows(const libdwarf_session *session, Dwarf_Die die, const entry_row *rows,
                           size_t row_count, entry_value *values);
