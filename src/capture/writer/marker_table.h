/* A process's phases and counters, each a block in its file. A zeroed table is empty.
 * Async-signal-safe. */
#pragma once

#include "capture/call_stack.h"
#include "capture/writer/process_file.h"

/* Each takes a page and a mapping, and Linux allows a process 65,530 mappings. */
enum { MARKER_LIMIT = 1024 };

typedef struct {
    _Atomic uint32_t count;
    _Atomic bool is_used; /* Set before the first slot is, and `count` only after. */
    marker_block *_Atomic slots[2 * MARKER_LIMIT];
} marker_table;

typedef struct {
    marker_kind kind;
    uint32_t parent;
    const char *name; /* Only its first MARKER_NAME_SIZE - 1 bytes count. */
} marker_key;

/* Gives NULL if there is no such marker. Lock-free, even while another thread adds one. */
marker_block *marker_table_find(marker_table *table, const marker_key *key);

/* Finds the marker, or adds it with `site` as the call that named it. Gives NULL past the limit, or
 * when the file cannot grow. Only one thread at a time may call it. */
marker_block *marker_table_add(marker_table *table, process_file *file, const marker_key *key,
                               frame site);

/* Whether the limit is reached, and every marker can be found. */
static inline bool marker_table_is_full(const marker_table *table)
{
    return table->count == MARKER_LIMIT;
}

void marker_table_clear(marker_table *table);
