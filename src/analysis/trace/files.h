/* The files of an open trace, for its readers. */
#pragma once

#include "analysis/trace/trace.h"
#include "base/arena.h"
#include "base/array.h"

typedef struct {
    trace_process process;
    const char *path;
    uint64_t chunks_start, chunks_end; /* Of those that are whole. */
    uint64_t call_pushes_bytes;
} trace_file;

struct trace {
    ARRAY(trace_file) files;
    ARRAY(const char *) warnings;
    arena memory;
};

/* Gives the offset of the chunk after the one at `offset`, or 0 if its header is damaged. */
uint64_t trace_file_read_chunk_header(int file, uint64_t offset, trace_chunk_header *header);

/* Checks that one chunk could have added the difference between two totals. Commands size their
 * work by the totals, so damaged ones must not pass. */
bool trace_file_totals_can_follow(const trace_totals *before, const trace_totals *after);
