/* The stderr that the process started with. Nothing is ever written to a file that the program
 * has since put in its place. Async-signal-safe. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Notes which file stderr is. */
void console_start(void);

/* Makes the summary come even if the program closes its stderr, by holding a duplicate. A pipe or a
 * socket has a reader that waits for it to close, so that is held only from console_before_close(),
 * and only for a moment unless the program is ending. */
void console_keep(void);

/* The program is about to close descriptor 2. If it lives on it may never run our code again, so a
 * thread of ours lets go of the duplicate. Without `may_start_thread`, none is taken. */
void console_before_close(bool may_start_thread);

/* The program has begun to exit. */
void console_keep_to_the_end(void);

/* Lets go at once, and waits until that thread is gone. */
void console_end_thread(void);

/* Lets go of it: a forked child must not keep a pipe open that it means to close. */
void console_release(void);

/* If stdout is the same file, writes what it holds, so that the summary splits no line. For exit()
 * alone: this one is not async-signal-safe. */
void console_flush_stdout(void);

/* A descriptor for it, or -1. */
int console_descriptor(void);

/* Writes if that will not block. Raises no signal. */
void console_write(const text *message);

/* Writes "sect: ", the strings, and a newline. */
#define console_say(...) console_say_all((const char *const[]){__VA_ARGS__, NULL})
void console_say_all(const char *const *strings);

/* Writes to any descriptor, without SIGPIPE or SIGXFSZ. Returns whether all was written. */
bool console_write_quietly(int file, const text *message);
