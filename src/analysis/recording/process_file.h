/* Reads the header and the chunks of one process's file, which may be growing or damaged. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/failure.h"
#include "format/recording.h"

typedef enum {
    HEADER_WHOLE,
    HEADER_PARTIAL,   /* Some of its totals are damaged, and read as 0. */
    HEADER_UNWRITTEN, /* The process is starting, or was killed while it did. */
    HEADER_BAD,
} header_state;

/* Sets `locked` when the process still runs, and `why` when the header is bad. */
header_state process_file_read_header(int directory, const char *name, process_header *header,
                                      bool *locked, failure *why);

typedef struct {
    chunk_kind kind;
    const uint8_t *payload; /* Aligned for any type. */
    size_t size;
} process_chunk;

typedef struct {
    ARRAY(process_chunk) chunks; /* Those that passed their checks, in the file's order. */
    uint32_t started;            /* How many were met, of any kind. */
    bool damaged;
    arena memory;
} process_file;

/* The section tree is large, so it is read only `with_tree`. */
process_file process_file_read(int directory, const char *name, bool with_tree);
void process_file_free(process_file *file);

/* The page to read next: that at `offset`, or a later one in a sparse file. */
off_t process_file_skip_hole(int file, off_t offset);
