/* lengthen TIMES FROM TO: writes the file of a process that did the work of FROM that many times
 * over, with the same stacks. FROM is the file of a process that has ended. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/recording/process_file.h"
#include "format/header.h"
#include "format/records.h"
#include "workload.h"

static void write_padded(FILE *out, const void *bytes, size_t size)
{
    CHECK(fwrite(bytes, 1, size, out) == size);
    while (ftello(out) % CHUNK_ALIGNMENT)
        fputc(0, out);
}

static bool is_repeated(record_kind kind)
{
    return records_has_time(kind) && kind != RECORD_THREAD_BEGIN;
}

/* Copies the records, `delay_ns` later. Definitions are only in the first copy. */
static uint8_t *copy_records(uint8_t *out, decoder records, uint64_t delay_ns)
{
    record_cursor at = {.rest = records};
    for (const uint8_t *start = records.at; records_next(&at); start = at.rest.at) {
        if (at.kind == RECORD_OWNER || (delay_ns && at.kind == RECORD_THREAD_BEGIN)) {
            uint8_t fields[2 * MAX_NUMBER_BYTES];
            uint8_t *end = encode_number(encode_number(fields, at.thread), at.time_ns + delay_ns);
            *out++ = RECORD_OWNER;
            out = encode_string(out, fields, (size_t)(end - fields));
        } else if (!delay_ns || is_repeated(at.kind)) {
            out = mempcpy(out, start, (size_t)(at.rest.at - start));
        }
    }
    return out;
}

static void write_chunk(FILE *out, byte_buffer *payload)
{
    size_t size = payload->count;
    chunk_header chunk = {
        CHUNK_MAGIC, CHUNK_LOG, (sizeof chunk + size + CHUNK_ALIGNMENT - 1) / CHUNK_ALIGNMENT,
        (uint64_t)checksum_add(CHECKSUM_START, payload->items, size) << 32 | size};
    CHECK(fwrite(&chunk, sizeof chunk, 1, out) == 1);
    write_padded(out, payload->items, size);
    payload->count = 0;
}

/* The agent's chunks are small only at the start of a run, so this joins them up to its later size.
 */
static void add_log(FILE *out, byte_buffer *payload, decoder records, uint64_t delay_ns)
{
    uint8_t *copy = memory_allocate(1, 2 * (records.end - records.at) + CHUNK_ALIGNMENT);
    size_t size = copy_records(copy, records, delay_ns) - copy;
    if (payload->count &&
        sizeof(chunk_header) + payload->count + size > (size_t)4 * CHUNK_ALIGNMENT)
        write_chunk(out, payload);
    array_append(payload, copy, size);
    free(copy);
}

static void multiply_totals(process_header *header, uint64_t times)
{
    checked_word *totals[] = {&header->updated_ns, &header->cpu_ns, &header->user_ns,
                              &header->system_ns};
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++)
        checked_set(totals[i], checked_get(totals[i]) * times);
    checked_set(&header->cpu_ns, checked_get(&header->cpu_ns) - (times - 1) * header->start_cpu_ns);
    checked_set(&header->chunks, 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    uint64_t times = strtoull(argv[1], NULL, 10);
    int in = open(argv[2], O_RDONLY);
    FILE *out = fopen(argv[3], "w");
    process_header header;
    CHECK(out && read(in, &header, sizeof header) == sizeof header && header_recover(&header));
    uint64_t length_ns = checked_get(&header.updated_ns);
    multiply_totals(&header, times);
    write_padded(out, &header, sizeof header);

    byte_buffer buffer = {0}, payload = {0};
    for (uint64_t copy = 0; copy < times; copy++) {
        chunk_walk walk = {.file = in};
        for (chunk_cursor chunk; chunks_next(&walk, false, &chunk);)
            if (chunk.kind == CHUNK_LOG)
                add_log(out, &payload, process_file_read_chunk(&walk, &chunk, &buffer),
                        copy * length_ns);
        CHECK(!walk.damaged);
    }
    write_chunk(out, &payload);
    array_free(&payload);
    array_free(&buffer);
    CHECK(fclose(out) == 0);
}
