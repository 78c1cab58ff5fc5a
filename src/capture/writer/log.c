#include "capture/writer/log.h"

#include <string.h>

#include "base/macros.h"

enum {
    FIELDS_OFFSET = 2, /* The kind, and a length of one byte; longer records move up. */
    MAX_RECORD_HEAD = 4,
    MAX_OWNER_RECORD = FIELDS_OFFSET + 4 * MAX_NUMBER_BYTES,
    /* A log's first chunks are one page each, so a short thread or process wastes little. After
     * some seconds of samples they are four, so a long one spends less on system calls. */
    SMALL_CHUNKS = 8,
    LARGE_CHUNK_PAYLOAD = 4 * CHUNK_ALIGNMENT - sizeof(chunk_header),
};

void log_set_thread(record_log *log, uint32_t thread)
{
    log->thread = thread;
    log->has_owner = false;
}

void log_release(record_log *log)
{
    if (log->chunk)
        process_file_release_chunk(log->file, log->chunk);
    if (log->chunk && log->page)
        process_file_spend(log->file, log->page, log->part);
    log->chunk = NULL;
}

static bool make_room(record_log *log, size_t size)
{
    size += MAX_OWNER_RECORD + MAX_RECORD_HEAD;
    if (log->chunk && log->used + size <= log->capacity)
        return true;
    bool is_small = log->chunk_count < SMALL_CHUNKS || log->file->parts.length_ns;
    size_t wanted = is_small ? size : MAX(size, LARGE_CHUNK_PAYLOAD);
    uint64_t page;
    chunk_header *fresh = process_file_add_log_chunk(log->file, wanted, &page);
    if (!fresh)
        return false;
    log_release(log);
    log->chunk = fresh;
    log->page = page;
    log->serial = log->file->parts.length_ns ? ++log->file->serials : 0;
    log->used = 0;
    log->capacity = (uint32_t)process_file_chunk_room(log->file, wanted);
    log->checksum = CHECKSUM_START;
    log->chunk_count++;
    log->has_owner = false;
    return true;
}

static uint8_t *start_record(record_log *log, record_kind kind)
{
    uint8_t *record = log->chunk->payload + log->used;
    record[0] = (uint8_t)kind;
    return record + FIELDS_OFFSET;
}

static void log_owner(record_log *log)
{
    uint8_t *out = encode_number(start_record(log, RECORD_OWNER), log->thread);
    out = encode_number(out, log->time_ns);
    log_commit(log, log->serial ? encode_number(encode_number(out, log->part), log->serial) : out);
    for (size_t i = 0; i < COUNT_OF(log->costs); i++)
        log->costs[i] = 0;
    log->has_owner = true;
}

uint8_t *log_begin(record_log *log, record_kind kind, size_t size)
{
    if (!make_room(log, size))
        return NULL;
    if (!log->has_owner)
        log_owner(log);
    if (kind == RECORD_MODULE)
        log->page = 0; /* Every later part may need it. */
    return start_record(log, kind);
}

uint8_t *log_begin_at(record_log *log, record_kind kind, size_t size, uint64_t time_ns)
{
    uint8_t *out = log_begin(log, kind, MAX_NUMBER_BYTES + size);
    if (!out)
        return NULL;
    uint64_t elapsed = time_ns > log->time_ns ? time_ns - log->time_ns : 0;
    log->time_ns += elapsed;
    return encode_number(out, elapsed);
}

void log_commit(record_log *log, uint8_t *end)
{
    uint8_t *record = log->chunk->payload + log->used;
    size_t length = (size_t)(end - record) - FIELDS_OFFSET;
    for (size_t rest = length >> 7; rest; rest >>= 7, end++)
        memmove(record + FIELDS_OFFSET + 1, record + FIELDS_OFFSET,
                (size_t)(end - record) - FIELDS_OFFSET);
    encode_number(record + 1, length);

    /* One store commits the length and the checksum, after the bytes that they cover. */
    log->checksum = checksum_add(log->checksum, record, (size_t)(end - record));
    log->used += (uint32_t)(end - record);
    atomic_store_explicit(&log->chunk->committed, (uint64_t)log->checksum << 32 | log->used,
                          memory_order_release);
}

bool log_number_array(record_log *log, record_kind kind, uint64_t time_ns, const uint64_t *numbers,
                      size_t count)
{
    uint8_t *out = log_begin_at(log, kind, count * MAX_NUMBER_BYTES, time_ns);
    if (!out)
        return false;
    for (size_t i = 0; i < count; i++)
        out = encode_number(out, numbers[i]);
    log_commit(log, out);
    return true;
}

uint64_t log_sample_cost(record_log *log, record_kind kind, uint64_t cost)
{
    uint64_t *last = &log->costs[kind - RECORD_EVENT_SAMPLE];
    if (*last == cost)
        return 0;
    return *last = cost;
}
