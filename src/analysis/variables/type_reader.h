/* Converts a module's DWARF types to data_type, reading each once. */
#pragma once

#include "analysis/variables/data_entry.h"
#include "analysis/variables/data_type.h"
#include "base/map.h"

/* Set `memory`, and zero the rest. */
typedef struct {
    arena *memory;
    ARRAY(const data_type *) types;
    map by_place;
    ARRAY(struct type_definition) definitions;
    map by_name;
    unsigned depth;
} type_reader;

/* Registers a named type's definition, for use where another unit only declares it. */
void type_reader_define(type_reader *reader, const data_entry *entry);

/* Never NULL: void, and what cannot be read, are scalars of size 0. */
const data_type *type_reader_read(type_reader *reader, entry_place place);

/* What a pointer points to. */
const data_type *type_reader_target(type_reader *reader, const data_type *pointer);

/* NULL if no type has that name, or if several of different sizes have. */
const data_type *type_reader_find(type_reader *reader, const char *name);

/* An array of `count` elements, or of any number if that is 0. */
data_type *type_reader_array(type_reader *reader, const data_type *element, uint64_t count);

void type_reader_free(type_reader *reader);
