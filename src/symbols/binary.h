/* The files of one recorded binary as they are now, and the names that their ELF tables give. */
#pragma once

#include "symbols/debug_search.h"
#include "symbols/symbol_table.h"

typedef enum {
    BINARY_ON_DISK,
    BINARY_IN_MEMORY, /* The vDSO, or a member of the pack. */
    BINARY_KEPT,      /* A copy made while the program ran, which may hold only its tables. */
} binary_origin;

typedef struct {
    debug_search search;
    decoder build_id;
    elf_file *file; /* NULL unless it is the very build that was recorded. */
    binary_origin origin;
    elf_file *separate; /* Its debug file, or NULL. */
    elf_file *mini;     /* Its MiniDebugInfo, or NULL. */
    const char *loss;   /* What became of the original: "has changed since..."; or NULL. */
    symbol_table table;
    symbol_table mini_table; /* Has the functions that `table` lacks. */
    span_list unwind_entries;
    bool has_read_unwind_entries;
    int copy; /* A descriptor for binary_path_for_tools(), or -1. */
} binary;

/* `recorded`, and what `search` points to, must outlive the binary. */
binary *binary_open(const symbols_binary *recorded, const debug_search *search);

/* The symbol, stub or unwind entry around an address. */
bool binary_find(binary *self, uint64_t address, code_range *found);

/* For an address that binary_find() does not find: the gap from the last known function to it. */
code_range binary_gap_before(binary *self, uint64_t address);

/* Whether its static functions have names. */
bool binary_has_all_symbols(const binary *self);

/* A path at which a child process can read its code while the binary is open, or NULL. */
const char *binary_path_for_tools(binary *self);

/* Where the recording would have a copy of the binary from the time it ran. */
const char *binary_kept_path(const symbols_binary *recorded, const char *directory, arena *memory);

/* The file that has the DWARF, or NULL. */
elf_file *binary_debug_file(const binary *self);

/* Notes that the binary has no `what`, and where a debug file would be looked for. */
void binary_note_lack(const binary *self, const char *what);

/* Notes any damage that reading has met so far. */
void binary_note_damage(const binary *self);

/* Accepts NULL. */
void binary_close(binary *self);
