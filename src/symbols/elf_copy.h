/* Gives other programs, such as objdump, an ELF file that is only in our memory. */
#pragma once

#include "symbols/elf_file.h"

/* A descriptor of a memfd that holds the file, or -1. Children inherit it. A file that has no
 * section table gets one, for its code. */
int elf_copy_to_memfd(const elf_file *file);
