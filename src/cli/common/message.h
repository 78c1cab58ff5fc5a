/* What sect says on stderr: one line that starts with the program's name, with nothing in it that
 * could act on a terminal. */
#pragma once

extern const char *message_program; /* "sect", "sect-mem" */

/* The third exit status, beside EXIT_SUCCESS and EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

/* A warning or a note. */
void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, and gives `status`, so that a command can end with `return message_error(...)`. */
#define message_error(status, ...) (message_print(__VA_ARGS__), (status))

/* Flushes stdout, and gives the status to exit with: `status`, or failure if output was lost. A
 * reader that closed its pipe has lost nothing. */
int message_finish_output(int status);
