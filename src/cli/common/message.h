/* What sect says on stderr: one line that starts with the program's name, with nothing in it that
 * could act on a terminal. */
#pragma once

#include <stdlib.h>

#include "base/failure.h"

extern const char *message_program; /* "sect", "sect-mem" */

/* The third exit status, beside EXIT_SUCCESS and EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

/* A warning or a note. */
void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, and gives `status`, so that a command can end with `return message_error(...)`. */
#define message_error(status, ...) (message_print(__VA_ARGS__), (status))

/* Prints the failure, and gives EXIT_FAILURE. */
#define message_failure(why) message_error(EXIT_FAILURE, "%s", (why)->text)

/* Gives EXIT_SUCCESS if `done`, and otherwise does the same. */
#define message_status(done, why) ((done) ? EXIT_SUCCESS : message_failure(why))

/* Prints the message and exits with EXIT_USAGE. Check usage before starting any work. */
#define usage_error(...) exit(message_error(EXIT_USAGE, __VA_ARGS__))

/* Prints "warning: ..." for each string of an array. */
#define message_warnings(warnings)                                                                 \
    array_each(warning_, warnings)                                                                 \
    message_print("warning: %s", *warning_)

/* Flushes stdout, and gives the status to exit with: `status`, or failure if output was lost. A
 * reader that closed its pipe has lost nothing. */
int message_finish_output(int status);

/* Discards all further messages if stderr stays full for a second. Its reader may be waiting for us
 * to end. */
void message_drop_if_unread(void);
