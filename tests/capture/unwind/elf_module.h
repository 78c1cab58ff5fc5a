/* Modules and memory for the unwinder's tests. */
#pragma once

#include "capture/unwind/address_space.h"
#include "capture/unwind/registers.h"

/* The ELF file of any processor, as if it were loaded at `bias`. */
module module_from_file(const char *path, uint64_t bias);

/* The segment that holds the code of such a module. */
memory_range module_code(const module *loaded);

/* Where the loader finds a library, such as "libc.so.6". */
const char *library_path(const char *name);

/* A `read_memory` for which every word is readable, and holds made_up_word() of its address. */
memory_range read_made_up_memory(void *context, uint64_t address);
uint64_t made_up_word(uint64_t address);

/* Every register is known, aligned, and unlike the others. */
register_set made_up_registers(uint64_t pc);
