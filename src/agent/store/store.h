/* This process's file in the recording. It is written through shared mappings, so what is
 * committed outlives any ending; space is taken by write() first, so a full disk is an error and
 * not a SIGBUS. If the file is truncated, any part of a mapping may turn to zeros at any moment, so
 * no size or offset may be read back from one. Async-signal-safe and lock-free. */
#pragma once

#include <stdbool.h>

#include "format/recording.h"

/* Creates the file, starting with `header`, and maps that as process.header. Returns 0 or -errno.
 */
int store_create(const process_header *header);

/* In a forked child: lets go of the parent's file. */
void store_forget(void);

/* Maps a new, zeroed chunk with room for `payload_size` bytes, or gives NULL. A forked child does
 * not inherit the mapping, unless the chunk is a CHUNK_MARKER. */
chunk_header *store_add_chunk(chunk_kind kind, size_t payload_size);

/* Commits the part of a payload that never changes. */
void store_commit_fixed(chunk_header *chunk, size_t size);

/* The room in a chunk that was asked to have `wanted` bytes. */
size_t store_payload_size(size_t wanted);

/* Unmaps a chunk. It stays in the file. */
void store_release_chunk(chunk_header *chunk);

/* For the SIGBUS handler, when the file was truncated or a copy-on-write file system is full. If
 * `address` is in one of the file's mappings, this puts a private page of zeros there, stops the
 * file from growing, and returns true. The kernel kills a thread that faults with SIGBUS blocked,
 * so leave that signal unblocked wherever the file is touched. */
bool store_absorb_fault(void *address);
