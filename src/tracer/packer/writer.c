#include "tracer/packer/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A chunk is large enough for zstd to find a loop's repeats, and small enough that a kill loses
 * little. The fastest level lets the packer keep up with the program. */
enum { CHUNK_PLAIN_BYTES = 1 << 20, COMPRESSION_LEVEL = 1 };

static size_t length_of(const byte_buffer *buffer)
{
    return (size_t)(buffer->at - buffer->bytes);
}

void buffer_reserve(byte_buffer *buffer, size_t size)
{
    size_t length = length_of(buffer);
    if (buffer->bytes && length + size <= buffer->capacity)
        return;
    buffer->capacity = 2 * (length + size) + 1;
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
    buffer->at = buffer->bytes + length;
}

static void append(byte_buffer *buffer, const void *bytes, size_t length)
{
    buffer_reserve(buffer, length);
    if (length)
        buffer->at = mempcpy(buffer->at, bytes, length);
}

static void append_number(byte_buffer *buffer, uint64_t number)
{
    buffer_reserve(buffer, MAX_NUMBER_BYTES);
    buffer->at = encode_number(buffer->at, number);
}

void writer_add(trace_writer *writer, uint64_t number)
{
    append_number(&writer->fields, number);
}

void writer_add_encoded(trace_writer *writer, const void *bytes, size_t length)
{
    append(&writer->fields, bytes, length);
}

void writer_add_string(trace_writer *writer, const void *bytes, size_t length)
{
    writer_add(writer, length);
    writer_add_encoded(writer, bytes, length);
}

void writer_add_text(trace_writer *writer, const char *string)
{
    writer_add_string(writer, string, strlen(string));
}

void writer_end_record(trace_writer *writer, trace_record_kind kind)
{
    byte_buffer *records = &writer->streams[STREAM_RECORDS];
    append_number(records, writer->position - writer->last_record);
    append_number(records, kind);
    append_number(records, length_of(&writer->fields));
    append(records, writer->fields.bytes, length_of(&writer->fields));
    writer->fields.at = writer->fields.bytes;
    writer->last_record = writer->position;
    if (writer_is_full(writer))
        writer_write_chunk(writer, TRACE_CUT);
}

static void write_packed(trace_writer *writer)
{
    for (const uint8_t *at = writer->packed.bytes; at < writer->packed.at && !writer->error;) {
        ssize_t written = write(writer->file, at, (size_t)(writer->packed.at - at));
        if (written <= 0) {
            writer->error = written ? errno : ENOSPC;
            break;
        }
        at += written;
        writer->file_bytes += (uint64_t)written;
    }
    writer->packed.at = writer->packed.bytes;
}

void writer_create_file(trace_writer *writer, const char *directory, int32_t pid)
{
    char path[PATH_MAX + 64];
    unsigned sequence = 0;
    do {
        snprintf(path, sizeof path, "%s/%d-%u" TRACE_FILE_SUFFIX, directory, pid, sequence++);
        writer->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    } while (writer->file < 0 && errno == EEXIST);
    writer->is_open = writer->file >= 0;
    writer->error = writer->is_open ? 0 : errno;

    size_t size = length_of(&writer->fields);
    trace_file_header header = {.version = TRACE_VERSION,
                                .field_bytes = (uint32_t)size,
                                .checksum =
                                    checksum_add(CHECKSUM_START, writer->fields.bytes, size)};
    memcpy(header.magic, TRACE_FILE_MAGIC, sizeof header.magic);
    append(&writer->packed, &header, sizeof header);
    append(&writer->packed, writer->fields.bytes, size);
    writer->fields.at = writer->fields.bytes;
    write_packed(writer);
}

bool writer_is_full(const trace_writer *writer)
{
    size_t size = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size += length_of(&writer->streams[stream]);
    return size >= CHUNK_PLAIN_BYTES;
}

static uint32_t pack(trace_writer *writer, const byte_buffer *stream)
{
    if (!length_of(stream))
        return 0;
    size_t bound = ZSTD_compressBound(length_of(stream));
    buffer_reserve(&writer->packed, bound);
    size_t size = ZSTD_compress2(writer->compressor, writer->packed.at, bound, stream->bytes,
                                 length_of(stream));
    if (ZSTD_isError(size)) {
        writer->error = ENOMEM;
        return 0;
    }
    writer->packed.at += size;
    return (uint32_t)size;
}

static bool prepare_compressor(trace_writer *writer)
{
    if (!writer->compressor && (writer->compressor = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, true);
    }
    writer->error = writer->compressor ? 0 : ENOMEM;
    return !writer->error;
}

void writer_write_chunk(trace_writer *writer, trace_ending ending)
{
    if (writer->is_open && !writer->error && prepare_compressor(writer)) {
        trace_chunk_header header = {TRACE_CHUNK_MAGIC, .totals = writer->totals, .ending = ending};
        append(&writer->packed, &header, sizeof header);
        for (int i = 0; i < STREAM_COUNT; i++)
            header.stream_bytes[i] = pack(writer, &writer->streams[i]);
        header.checksum = checksum_of_chunk(&header);
        memcpy(writer->packed.bytes, &header, sizeof header);
        write_packed(writer);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        writer->streams[i].at = writer->streams[i].bytes;
    writer->position = writer->last_record = writer->after_miss = 0;
}

void writer_close(trace_writer *writer)
{
    if (writer->is_open)
        close(writer->file);
    for (int i = 0; i < STREAM_COUNT; i++)
        free(writer->streams[i].bytes);
    free(writer->fields.bytes);
    free(writer->packed.bytes);
    ZSTD_freeCCtx(writer->compressor);
    *writer = (trace_writer){0};
}
