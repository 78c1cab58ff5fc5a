/* A sequence of records, in chunks of its own in a process's file. Async-signal-safe, but a log
 * must not be written from two places at once. */
#pragma once

#include "capture/writer/process_file.h"
#include "format/codec.h"

typedef struct {
    process_file *file;
    chunk_header *chunk;
    uint32_t used, capacity; /* Bytes of the chunk's payload. */
    uint32_t checksum;       /* Of the used bytes. */
    uint32_t chunk_count;
    uint32_t thread;  /* The thread that the records are about. */
    bool has_owner;   /* The chunk has a RECORD_OWNER for that thread. */
    uint64_t time_ns; /* Of the last record. */
    uint64_t costs[RECORD_KERNEL_SAMPLE - RECORD_EVENT_SAMPLE + 1];
    /* Where only the latest stretch is kept: see part_start.h. */
    uint32_t part;
    uint64_t serial;
    uint64_t page; /* The chunk's, if it may be used again; or 0. */
} record_log;

static inline bool log_part_is_over(const record_log *log, uint64_t now_ns)
{
    part_grid grid = log->file->parts;
    return grid.length_ns && now_ns >= parts_start_ns(grid, log->part + 1ULL);
}

/* Makes the following records about this thread. */
void log_set_thread(record_log *log, uint32_t thread);

/* Starts a record whose fields take at most `size` bytes. Returns where to encode them, or NULL
 * if there is no space. Nothing counts until log_commit. */
uint8_t *log_begin(record_log *log, record_kind kind, size_t size);

/* The same for a record that starts with its time. */
uint8_t *log_begin_at(record_log *log, record_kind kind, size_t size, uint64_t time_ns);

/* `end` is where the fields end. */
void log_commit(record_log *log, uint8_t *end);

/* A whole record of a time and some numbers. */
#define log_numbers(log, kind, time_ns, ...)                                                       \
    log_number_array(log, kind, time_ns, (const uint64_t[]){__VA_ARGS__},                          \
                     sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
bool log_number_array(record_log *log, record_kind kind, uint64_t time_ns, const uint64_t *numbers,
                      size_t count);

/* A sample's cost as it is stored: 0 when it repeats. Call it between begin and commit. */
uint64_t log_sample_cost(record_log *log, record_kind kind, uint64_t cost);

/* Unmaps the log's current chunk. Its records stay in the file. */
void log_release(record_log *log);
