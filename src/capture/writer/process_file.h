/* One process's file in a recording: a header, and then chunks. It is written through shared
 * mappings, so what is committed outlives any ending. Space is taken by write() first, so a full
 * disk is an error and not a SIGBUS.
 *
 * If the file is truncated, any part of a mapping may turn to zeros at any moment, so no size or
 * offset may be read back from one. Async-signal-safe and lock-free. */
#pragma once

#include <limits.h>

#include "capture/writer/mappings.h"
#include "capture/writer/spent_pages.h"
#include "format/parts.h"

typedef struct {
    int number;      /* A descriptor of the file, or -errno. */
    bool must_close; /* It was opened for this one use. */
} descriptor_loan;

/* The writer's owner provides memory and descriptors, since inside another program they need care.
 */
typedef struct {
    page_allocator *allocate;
    descriptor_loan (*borrow_descriptor)(void *context);
    /* Told the errno whenever the file fails to grow. */
    void (*on_failure)(void *context, int error);
    void *context;
} file_owner;

typedef struct {
    file_owner owner;
    process_header *header; /* In the file. */
    size_t page_size;
    _Atomic uint64_t size;     /* Handed out so far. */
    _Atomic uint64_t retry_ns; /* After a failure, nothing is tried before then. */
    _Atomic bool is_broken;    /* Part of the file is gone, so nothing more is added. */
    mapping_set mappings;

    /* Where only the latest stretch is kept. */
    part_grid parts;
    _Atomic uint32_t newest_part;
    _Atomic uint64_t serials; /* How many log chunks have been started. */
    spent_pages spent;
} process_file;

/* Makes an empty file in `directory`, named after the process, and leaves its path in `path`.
 * Returns a descriptor, or -errno. */
int process_file_create(const char *directory, const process_header *header, char path[PATH_MAX]);

/* Writes the header into that empty file, and marks the process as running. `file` must be zeroed,
 * or left by process_file_after_fork(). Returns 0 or -errno. */
int process_file_start(process_file *file, const file_owner *owner, int descriptor,
                       const process_header *header);

/* Maps a new, zeroed chunk with room for `payload_size` bytes, or gives NULL. */
chunk_header *process_file_add_chunk(process_file *file, chunk_kind kind, size_t payload_size);

/* The same for a log, which may get the page of an old one. Sets `page` to what may later be given
 * to process_file_spend(), or to 0. */
chunk_header *process_file_add_log_chunk(process_file *file, size_t payload_size, uint64_t *page);

/* Lets the page of a released chunk be used again, once its part is old. */
void process_file_spend(process_file *file, uint64_t page, uint32_t part);

/* Returns true if no log has reached this part before. */
bool process_file_reach_part(process_file *file, uint32_t part);

/* The room in a chunk that was asked to have `wanted` bytes. */
size_t process_file_chunk_room(const process_file *file, size_t wanted);

/* For a payload that changes in place: commits its first `size` bytes, which do not. */
void chunk_commit_fixed(chunk_header *chunk, size_t size);

/* Unmaps a chunk. It stays in the file. */
void process_file_release_chunk(process_file *file, chunk_header *chunk);

/* In a forked child, which inherits no mapping but those of CHUNK_MARKER chunks. They stay readable
 * until the second call. */
void process_file_after_fork(process_file *file);
void process_file_release_inherited(process_file *file);

/* See writer_absorb_fault(). */
bool process_file_absorb_fault(process_file *file, void *address);
