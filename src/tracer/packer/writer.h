/* Gathers the streams of a chunk, and writes chunks to one process's file. */
#pragma once

#include <zstd.h>

#include "base/array.h"
#include "base/failure.h"
#include "format/trace.h"

typedef struct {
    uint8_t *bytes, *at;
    size_t capacity;
} byte_buffer;

/* A zeroed writer is ready for records, before it has a file. */
typedef struct {
    int file;
    bool is_open;
    int error; /* After one, nothing more is written. */
    uint64_t file_bytes;
    trace_totals totals;
    uint64_t position, last_record, after_miss; /* Among the executions of this chunk. */
    byte_buffer streams[STREAM_COUNT], fields, packed;
    ZSTD_CCtx *compressor;
} trace_writer;

/* Makes room for so many more bytes. */
void buffer_reserve(byte_buffer *buffer, size_t size);

/* Fields are gathered, and then become a record, or the header of a new file. */
void writer_add(trace_writer *writer, uint64_t number);
void writer_add_string(trace_writer *writer, const void *bytes, size_t length);
void writer_add_text(trace_writer *writer, const char *string);
void writer_add_encoded(trace_writer *writer, const void *bytes, size_t length);
void writer_end_record(trace_writer *writer, trace_record_kind kind);
void writer_create_file(trace_writer *writer, const char *directory, int32_t pid);

bool writer_is_full(const trace_writer *writer);
void writer_write_chunk(trace_writer *writer, trace_ending ending);

/* Writes nothing, and leaves the writer zeroed. */
void writer_close(trace_writer *writer);
