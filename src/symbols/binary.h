/* The files of one recorded binary as they are now, and the names that their ELF tables give. */
#pragma once

#include "symbols/debug_search.h"
#include "symbols/symbol_table.h"

typedef struct {
    debug_search search;
    decoder build_id;
    elf_file *file;     /* NULL unless it is the very build that was recorded. */
    elf_file *separate; /* Its debug file, or NULL. */
    const char *loss;   /* Without `file`, what became of it: "has changed since...". */
    symbol_table table;
    span_list unwind_entries;
    bool has_read_unwind_entries;
} binary;

/* `recorded`, and what `search` points to, must outlive the binary. */
binary *binary_open(const symbols_binary *recorded, const debug_search *search);

/* The symbol, stub or unwind entry around an address. */
bool binary_find(binary *self, uint64_t address, code_range *found);

/* The file that has the DWARF, or NULL. */
elf_file *binary_debug_file(const binary *self);

/* Notes that the binary has no `what`, and where a debug file would be looked for. */
void binary_note_lack(const binary *self, const char *what);

/* Notes any damage that reading has met so far. */
void binary_note_damage(const binary *self);

/* Accepts NULL. */
void binary_close(binary *self);
