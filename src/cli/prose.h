/* The sentences around a table. */
#pragma once

/* Prints printable text and a newline on stdout. A line that is too long for the terminal is broken
 * between words, and its rest is indented. In a pipe it stays whole, as a table's rows do. */
void prose_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
