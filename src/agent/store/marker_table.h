/* The process's phases and counters, each a block in the file. Finding one is lock-free. */
#pragma once

#include "agent/store/log.h"

enum { MARKER_LIMIT = 1024 };

typedef struct {
    marker_kind kind;
    uint32_t parent;
    const char *name; /* Only its first MARKER_NAME_SIZE - 1 bytes count. */
} marker_key;

/* Finds a marker, or adds it with `site` as its address, whose module goes to `log`. NULL past the
 * limit, or when the file cannot grow. Not for our signal handler: it may wait for another thread
 * that is adding one. */
marker_block *marker_table_find(const marker_key *key, uint64_t site, record_log *log);

/* In a forked child: empties the table. The parent's blocks stay readable until the second call. */
void marker_table_forget(void);
void marker_table_release_forgotten(void);
