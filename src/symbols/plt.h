/* Names the stubs through which a module calls others. They have no symbols, and linkers lay them
 * out differently, so each is decoded to find the slot that it jumps through. */
#pragma once

#include "symbols/symbol_table.h"

/* The section of stubs that holds the address, or NULL. */
const elf_section *plt_section(const elf_file *file, uint64_t address);

/* The stub around the address, as "NAME@plt". `table` names the targets of indirect functions. */
bool plt_find(elf_file *file, symbol_table *table, uint64_t address, arena *memory,
              code_range *found);

/* The function of another module that a call names, by way of a stub or straight through its slot;
 * or NULL. `end` is the address after the call. */
const char *plt_called(elf_file *file, symbol_table *table, uint64_t end, arena *memory);
