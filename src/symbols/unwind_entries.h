/* The bounds of functions, from the unwind tables that even a stripped binary keeps. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/spans.h"

/* One span for each entry of .eh_frame, sorted. */
span_list unwind_entries_read(elf_file *file);
