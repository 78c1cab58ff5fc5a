/* Runs a DWARF line program. libdwarf's own reader cannot serve: in DWARF 5 its 2021 release starts
 * each sequence in file 0 instead of file 1, and nothing that it returns tells the two apart. */
#pragma once

#include "symbols/bytes.h"
#include "symbols/spans.h"

/* Adds a span for each row that covers code. Its value is the file's number times 2^32, plus the
 * line. Sequences that start below `first_code` are left out. False if the program is damaged. */
bool line_program_run(decoder program, uint64_t first_code, span_list *rows);

/* The number of the first file that a program lists. */
uint64_t line_program_first_file(decoder program);

/* False if a DWARF 5 program lists a file or directory with no name, or a file in a directory that
 * is not listed. The 2021 libdwarf crashes on those. */
bool line_program_has_sound_files(decoder program);
