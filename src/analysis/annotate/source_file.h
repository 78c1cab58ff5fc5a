/* Reads a source file that debug information names, and which so may be anything at all. */
#pragma once

#include <stdint.h>

#include "symbols/symbols.h"

typedef struct {
    const char *text; /* Without a byte order mark. NULL if it could not be read. */
    int error;        /* Why not: EFBIG, EILSEQ for a file that is not text, or that of open(). */
    uint64_t modified_ns;
} source_file;

/* The text is in `memory`. A file of more than `max_bytes` is not read. */
source_file source_file_read(symbols *names, const char *path, size_t max_bytes, arena *memory);
