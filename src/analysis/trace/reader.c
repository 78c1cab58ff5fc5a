#include "analysis/trace/reader.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/bytes.h"
#include "symbols/input_file.h"

trace_reader *trace_reader_open(const trace *whole, size_t process)
{
    trace_reader *reader = memory_allocate(1, sizeof *reader);
    struct stat status;
    reader->file = &whole->files.items[process];
    reader->descriptor = input_file_open(reader->file->path, 0, &status);
    reader->unpacker = ZSTD_createDCtx();
    reader->next_chunk = reader->file->chunks_start;
    reader->next_record = UINT64_MAX;
    reader->previous = NO_BLOCK;
    return reader;
}

void trace_reader_close(trace_reader *reader)
{
    if (!reader)
        return;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    ZSTD_freeDCtx(reader->unpacker);
    free(reader->packed.bytes);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        free(reader->streams[stream].bytes);
    array_each(thread, &reader->threads)
        free((*thread)->thread.stack.frames);
    array_free(&reader->blocks);
    array_free(&reader->decoded);
    array_free(&reader->modules);
    array_free(&reader->threads);
    array_free(&reader->sites);
    array_free(&reader->phases);
    map_free(&reader->code_indices);
    map_free(&reader->phase_indices);
    string_pool_free(&reader->names);
    arena_free(&reader->memory);
    arena_free(&reader->hot_memory);
    free(reader);
}

static void resize(plain_stream *stream, size_t size)
{
    if (stream->capacity < size + STREAM_SLACK_BYTES) {
        stream->capacity = size + size / 4 + STREAM_SLACK_BYTES;
        free(stream->bytes);
        stream->bytes = memory_allocate(stream->capacity, 1);
    }
    stream->rest = (decoder){stream->bytes, stream->bytes + size, false};
}

/* Of a stream that is skipped, only the size is checked. */
static bool unpack(trace_reader *reader, plain_stream *stream, decoder frame, bool is_skipped)
{
    size_t packed_size = bytes_left(frame);
    uint64_t size = packed_size ? ZSTD_getFrameContentSize(frame.at, packed_size) : 0;
    if (size > TRACE_MAX_STREAM_BYTES)
        return false;
    if (is_skipped)
        return true;
    resize(stream, size);
    return !packed_size || ZSTD_decompressDCtx(reader->unpacker, stream->bytes, size, frame.at,
                                               packed_size) == size;
}

static void find_record(trace_reader *reader)
{
    decoder *records = &reader->streams[STREAM_RECORDS].rest;
    reader->next_record = UINT64_MAX;
    if (!bytes_left(*records))
        return;
    uint64_t executions = decode_number(records);
    /* A record placed beyond the chunk's end is reported as damage at once. */
    records->failed |= executions > reader->chunk_executions - reader->position;
    reader->next_record = reader->position + (records->failed ? 0 : executions);
}

static bool load_chunk(trace_reader *reader)
{
    trace_chunk_header header;
    uint64_t start = reader->next_chunk + sizeof header;
    uint64_t end = trace_file_read_chunk_header(reader->descriptor, reader->next_chunk, &header);
    if (!end || !reader->unpacker || !trace_file_totals_can_follow(&reader->totals, &header.totals))
        return false;
    resize(&reader->packed, end - start);
    if (pread(reader->descriptor, reader->packed.bytes, end - start, (off_t)start) !=
        (ssize_t)(end - start))
        return false;
    for (int i = 0; i < STREAM_COUNT; i++) {
        decoder frame = bytes_take(&reader->packed.rest, header.stream_bytes[i]);
        bool is_skipped = reader->skips_addresses && (i == STREAM_LEADS || i == STREAM_TAILS);
        if (!unpack(reader, &reader->streams[i], frame, is_skipped))
            return false;
    }

    reader->chunk_executions = header.totals.blocks - reader->totals.blocks;
    reader->totals = header.totals;
    reader->next_chunk = end;
    reader->position = 0;
    find_record(reader);
    executions_find_miss(reader, 0);
    return reader->chunk_executions <= 8 * bytes_left(reader->streams[STREAM_PICKS].rest);
}

static record_result apply_record(trace_reader *reader)
{
    decoder *records = &reader->streams[STREAM_RECORDS].rest;
    uint64_t kind = decode_number(records);
    decoder fields = decode_string(records);
    if (records->failed)
        return RECORD_DAMAGED;
    find_record(reader);
    return records_apply(reader, kind, fields);
}

static const trace_event *complete_event(trace_reader *reader)
{
    trace_event *event = &reader->event;
    event->thread = &reader->running->thread;
    event->phase = event->thread->phase ?: reader->threads.items[0]->thread.phase;
    event->instructions = reader->instructions;
    if (event->kind == TRACE_BATCH)
        reader->instructions += event->batch.instruction_count;
    return event;
}

static const trace_event *stop(trace_reader *reader, const char *fault, const char *remedy)
{
    const char *extent =
        reader->instructions
            ? arena_format(&reader->memory,
                           "after %" PRIu64 " instructions, and is read up to there",
                           reader->instructions)
            : "before its first instruction";
    reader->damage =
        arena_format(&reader->memory, "%s %s %s: %s", reader->file->path, fault, extent, remedy);
    return NULL;
}

static const trace_event *stop_at_damage(trace_reader *reader)
{
    return stop(reader, "is damaged", "trace the program again");
}

static bool stop_at_limits(trace_reader *reader)
{
    uint64_t file_bytes = reader->file->chunks_end;
    if (reader->description_bytes > DESCRIPTION_BASE_BYTES + DESCRIPTION_EXPANSION * file_bytes)
        stop(reader, "unpacks to more code, threads, sites and phases than a program could have",
             "trace the program again");
    else if (reader->running && reader->running->thread.stack.depth > MAX_MILLION_FRAMES * 1000000)
        stop(reader,
             arena_format(&reader->memory, "has calls more than %d million deep",
                          MAX_MILLION_FRAMES),
             "trace it with a smaller input");
    return reader->damage;
}

void trace_reader_skip_addresses(trace_reader *reader)
{
    reader->skips_addresses = true;
}

const trace_event *trace_next(trace_reader *reader)
{
    if (reader->damage)
        return NULL;
    if (reader->event.kind == TRACE_BATCH && reader->event.batch.count)
        trace_stack_at(reader, reader->event.batch.count);
    reader->event = (trace_event){0};
    while (!stop_at_limits(reader)) {
        if (reader->position == reader->next_record) {
            record_result result = apply_record(reader);
            if (result != RECORD_APPLIED)
                return result == RECORD_DAMAGED ? stop_at_damage(reader) : complete_event(reader);
        } else if (reader->position < reader->chunk_executions) {
            size_t limit = MIN(reader->next_record, reader->chunk_executions) - reader->position;
            return executions_decode(reader, limit) ? complete_event(reader)
                                                    : stop_at_damage(reader);
        } else if (reader->next_chunk >= reader->file->chunks_end) {
            return NULL;
        } else if (!load_chunk(reader)) {
            return stop_at_damage(reader);
        }
    }
    return NULL;
}

const char *trace_reader_damage(const trace_reader *reader)
{
    return reader->damage;
}

const trace_block *trace_block_at(const trace_reader *reader, size_t index)
{
    return index < reader->blocks.count ? reader->blocks.items[index] : NULL;
}

const trace_thread *trace_thread_at(const trace_reader *reader, size_t index)
{
    return index < reader->threads.count ? &reader->threads.items[index]->thread : NULL;
}

uint32_t trace_access_count(const trace_reader *reader)
{
    return reader->access_count;
}
