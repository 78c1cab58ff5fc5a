/* The stderr that the process started with. Nothing is ever written to a file that the program
 * has since put in its place. Async-signal-safe. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Notes which file stderr is. */
void console_start(void);

/* Holds a duplicate, so that the summary still comes when the program closes its stderr. */
void console_keep(void);

/* Lets go of it: a forked child must not keep a pipe open that it means to close. */
void console_release(void);

/* A descriptor for it, or -1. */
int console_descriptor(void);

/* Writes if that will not block. Raises no signal. */
void console_write(const text *message);

/* Writes "sect: ", the strings, and a newline. */
#define console_say(...) console_say_all((const char *const[]){__VA_ARGS__, NULL})
void console_say_all(const char *const *strings);

/* Writes to any descriptor, without SIGPIPE or SIGXFSZ. Returns whether all was written. */
bool console_write_quietly(int file, const text *message);
