/* Loads a text file as people save it, in any usual encoding and line ending, and reports errors by
 * line. */
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/failure.h"

enum { INPUT_MAX_MEGABYTES = 256 };

typedef ARRAY(char) input_bytes;

/* All of a file or a pipe. The caller frees `bytes`, also after a failure. */
bool input_read(input_bytes *bytes, const char *path, failure *why);

typedef struct {
    const char *name;
    char *text; /* With no byte order mark, lines that end in \n, and a NUL only at its end. */
    arena memory;
    failure *why;
} input_text;

/* The caller frees `memory`, also after a failure. */
bool input_text_open(input_text *input, const char *name, const char *bytes, size_t size,
                     failure *why);

/* Fails with "NAME, line N: ...". `at` points into the text. */
bool input_refuse(input_text *input, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A piece of the text as an error may quote it: printable and short. */
const char *input_excerpt(input_text *input, const char *piece);
