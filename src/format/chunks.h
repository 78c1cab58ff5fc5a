/* Walks over the chunks of a process's file, which may be growing, cut short or damaged. It
 * allocates nothing. format/records.h reads what a log chunk holds. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "format/recording.h"

/* One chunk, and how much of its payload has been read. */
typedef struct {
    off_t offset; /* Of the payload, in the file. */
    chunk_kind kind;
    uint32_t room;               /* The payload's size, as far as the file has it. */
    uint64_t committed;          /* As in its header, when that was last read. */
    uint32_t verified, checksum; /* How many bytes have passed their check, and their checksum. */
} chunk_cursor;

/* Start it as {.file = descriptor}. */
typedef struct {
    int file;
    off_t next, end;
    off_t limit;      /* Where to stop, if not at the end of the file. */
    uint32_t started; /* How many chunks were found, of any kind. */
    bool damaged;     /* Something was found that is no chunk, or that failed its check. */
} chunk_walk;

/* Finds the next chunk. Returns false at the end of the file; a later call finds what has been
 * added since. Space that was reserved and is not written yet is skipped, or with
 * `stop_at_reserved` counts as the end. */
bool chunks_next(chunk_walk *walk, bool stop_at_reserved, chunk_cursor *found);

/* Reads the chunk's header again, to see what has been committed since. */
void chunks_refresh(const chunk_walk *walk, chunk_cursor *chunk);

/* How many bytes chunks_read() would give: of a log, the records that are new; of any other kind,
 * the whole payload, once. */
size_t chunks_unread_size(const chunk_cursor *chunk);

/* Reads those bytes into `buffer` and checks them. Returns false if the chunk is damaged. */
bool chunks_read(chunk_walk *walk, chunk_cursor *chunk, void *buffer);
