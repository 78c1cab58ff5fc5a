/* Writes a file so that readers see all of it or none. */
#pragma once

#include "base/array.h"
#include "base/failure.h"
#include "format/codec.h"

typedef struct {
    uint64_t offset;
    decoder bytes;
} output_piece;

typedef ARRAY(output_piece) output_piece_list;

/* Replaces `name` in `directory` in one step, with a file that is private to the user. On failure
 * the directory is as it was. `is_durable` waits for the disk first. */
bool output_file_replace(const char *directory, const char *name, const output_piece *pieces,
                         size_t piece_count, bool is_durable, failure *why);

/* Writes all of the bytes, and gives 0 or an error number. It never raises SIGXFSZ. */
int output_file_write(int file, uint64_t offset, const void *bytes, size_t size);
