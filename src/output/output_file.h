/* Writes the file that a user named with -o. A regular file is replaced in one step, so a reader
 * sees the old one or the new one, and a full disk costs neither. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/failure.h"

/* Which existing files may be replaced, beside empty ones. */
typedef struct {
    const char *name; /* "a page" */
    /* Given the file's first few thousand bytes, with a NUL after them. */
    bool (*recognises)(const char *start, size_t size);
    bool is_private; /* For its owner alone, whatever the umask or the file that it replaces. */
} output_kind;

typedef struct {
    FILE *stream;
    const char *path, *target, *draft; /* The last two only for a regular file. */
    void (*on_too_large)(int);         /* What SIGXFSZ did before the draft was opened. */
    arena memory;
} output_file;

/* "-" is stdout. Devices and pipes are written as they are, and symbolic links are followed. */
bool output_file_open(output_file *file, const char *path, const output_kind *kind, failure *why);

/* An open file ends with one of these. Errors on stdout are left for whoever flushes it. */
bool output_file_commit(output_file *file, failure *why);
void output_file_abandon(output_file *file);
