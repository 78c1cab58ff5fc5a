/* The functions of an ELF symbol table, by address. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "symbols/code_range.h"
#include "symbols/elf_file.h"
#include "symbols/spans.h"

/* A zeroed table is empty and ready. */
typedef struct {
    const elf_file *file;
    decoder entries, names;
    bool is_full;      /* It is .symtab, which has static functions too. */
    span_list sized;   /* Each value is a symbol's index. */
    span_list unsized; /* One byte each. */
    span_list sources; /* The indices of the symbols that follow each STT_FILE symbol. */
    map by_name;       /* Filled when a clone first needs its original. */
} symbol_table;

/* Reads a section of type SHT_SYMTAB or SHT_DYNSYM. */
void symbol_table_load(symbol_table *table, elf_file *file, elf_section *section);

/* The function whose symbol holds the address, under the best of its aliases. A clone or a cold
 * part has its own bounds, and the name of its original. Folded code has all of its names. */
bool symbol_table_find(symbol_table *table, uint64_t address, arena *memory, code_range *found);

/* The nearest symbol at or before the address, if it states no size, as assembly often does not.
 * Its bounds run to the next symbol or the end of its section. */
bool symbol_table_find_unsized(symbol_table *table, uint64_t address, arena *memory,
                               code_range *found);

void symbol_table_free(symbol_table *table);

/* A table of any symbol section, which may be NULL, that serves only the three functions below. It
 * needs no freeing. */
symbol_table symbol_table_view(elf_file *file, elf_section *section);

static inline size_t symbol_table_count(const symbol_table *table)
{
    return bytes_left(table->entries) / sizeof(Elf64_Sym);
}

/* Past the last, these give zeros and "". The name is not demangled. */
Elf64_Sym symbol_table_entry(const symbol_table *table, uint64_t index);
const char *symbol_table_name(const symbol_table *table, uint64_t index);
