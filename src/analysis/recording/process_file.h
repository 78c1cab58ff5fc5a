/* Reads the header and the chunks of one process's file, which may be growing or damaged. */
#pragma once

#include "base/array.h"
#include "base/failure.h"
#include "format/chunks.h"
#include "format/codec.h"

typedef enum {
    HEADER_WHOLE,
    HEADER_PARTIAL,   /* Some of its totals are damaged, and read as 0. */
    HEADER_UNWRITTEN, /* The process is starting, or was killed while it did. */
    HEADER_BAD,
} header_state;

/* Sets `locked` when the process still runs, and `why` when the header is bad. */
header_state process_file_read_header(int directory, const char *name, process_header *header,
                                      bool *locked, failure *why);

/* Returns a descriptor, or -1. */
int process_file_open(int directory, const char *name);

/* The name of the observed file that belongs to a process's own. */
void process_file_name_observed(const char *own, char *name, size_t size);

typedef ARRAY(uint8_t) byte_buffer;

/* Reads and checks what is new in a chunk. The result is in `buffer`, aligned for any type; it is
 * empty and `failed` if the chunk is damaged. */
decoder process_file_read_chunk(chunk_walk *walk, chunk_cursor *chunk, byte_buffer *buffer);

/* The same for bytes that have been checked before. It fails if the file no longer has them. */
decoder process_file_read_again(int file, off_t offset, size_t size, byte_buffer *buffer);
