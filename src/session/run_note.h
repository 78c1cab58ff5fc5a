/* Facts about a whole run, each one line in a small file of its directory. They are what only the
 * run's starter knows. A missing note is no error. Allocation-free. */
#pragma once

#include <stdbool.h>

/* How the first process ended, as a shell gives it: the exit status, or 128 plus a signal. It is
 * written only if that is not 0. */
#define RUN_NOTE_STATUS "status"
/* The flags of 'sect trace' that chose which part of the run to keep, if any were given. */
#define RUN_NOTE_KEPT "kept"

typedef struct {
    char line[256]; /* Empty if there is no such note. */
} run_note;

/* Leaves a note that is already there as it is. */
void run_note_write(const char *directory, const char *name, const char *line);
void run_note_write_status(const char *directory, int wait_status);

run_note run_note_read(const char *directory, const char *name);
