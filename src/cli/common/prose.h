/* The sentences around a table. */
#pragma once

#include <stddef.h>

/* Prints printable text and a newline on stdout. A line that is too long for the terminal is broken
 * between words, and its rest is indented. In a pipe it stays whole, as a table's rows do. */
void prose_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends a line that has reached `column`. What runs over starts in that column too. */
void prose_finish_line(size_t column, const char *words);

/* Prints paragraphs whose lines were broken by hand, and breaks them anew if they do not fit. */
void prose_print_paragraphs(const char *lines);

/* "Note: ..." for each. They may hold names from outside. */
void prose_print_notes(const char *const *notes, size_t count);
