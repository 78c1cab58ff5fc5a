/* Stands in for the section table of an ELF file that has none, as after sstrip, or in a copy from
 * a process's memory. The loader needs only segments, and they lead to the same tables. */
#pragma once

#include "symbols/elf_file.h"

/* Adds a section for each segment of code or data, the dynamic symbols, and .eh_frame. */
void elf_segments_add_sections(elf_file *file);
