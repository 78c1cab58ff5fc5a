/* Prints text for people: lines, wrapped prose and tables. Commands print all their text through
 * here, and all their JSON and CSV through output/json.h and output/csv.h.
 *
 * Only a newline in the format itself starts a new line. Control characters in the arguments are
 * escaped, so a name from the profiled program can be passed as it is. */
#pragma once

#include <stdio.h>

#include "output/table.h"

typedef struct {
    FILE *stream;
    bool colour;
    unsigned width;  /* In columns, or 0 for no limit. */
    unsigned indent; /* Spaces before each line. */
} printer;

/* Has colour and a width if `stream` is a terminal. Honours NO_COLOR, TERM=dumb and COLUMNS. */
printer printer_for(FILE *stream);

/* Prints the text and a newline. The line is never wrapped, so use this for commands to paste. */
void print_line_to(printer to, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define print_blank_to(to) print_line_to(to, "%s", "")

/* Prints the rows in aligned columns, and then "... and N more" if some were left out. The line of
 * headings is left out when they are all "". */
void print_table_to(printer to, const table *rows);

/* Writes bytes as they are. Only for terminal codes, and for text that is already escaped. */
static inline void print_unescaped(FILE *stream, const char *bytes)
{
    fputs_unlocked(bytes, stream);
}

/* The rest print on stdout. */

#define print_line(...) print_line_to(printer_for(stdout), __VA_ARGS__)
#define print_blank() print_blank_to(printer_for(stdout))
#define print_table(rows) print_table_to(printer_for(stdout), rows)

/* As print_line(), but a line that is too long for the terminal is wrapped between words, and its
 * rest is indented. In a pipe it stays whole. */
void print_prose(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints `term`, and then `meaning` wrapped in a column of its own that starts at `column`. */
void print_definition(const char *term, size_t column, const char *meaning);

/* Prints paragraphs whose lines were broken by hand, and wraps them anew if they do not fit. */
void print_paragraphs(const char *lines);

/* Prints "Note: ..." for each string of an array. */
#define print_notes(notes)                                                                         \
    array_each(note_, notes)                                                                       \
    print_prose("Note: %s", *note_)
