/* Collects what the user should know about a module's names. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "symbols/symbols.h"

/* A zeroed list is empty and ready. */
typedef struct {
    arena memory;
    ARRAY(const symbols_note *) all;
    map said;
} note_list;

/* Where the notes on one module go. */
typedef struct {
    note_list *list;
    const symbols_module *module;
    uint32_t module_number; /* 0 for no module. */
} module_notes;

typedef enum { NOTES_HINT, NOTES_WARNING } notes_level;

/* Only the first note with each `format` is kept for a module, so a fault that recurs in a
 * thousand compilation units is told once. */
void notes_add(const module_notes *notes, notes_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void notes_free(note_list *list);
