/* Fetches files from the debuginfod servers in DEBUGINFOD_URLS, into libdebuginfod's cache. The
 * library is loaded at the first request, since it brings in curl and all that curl needs. */
#pragma once

#include "symbols/bytes.h"
#include "symbols/notes.h"

typedef enum { SERVED_BINARY, SERVED_DEBUG_FILE, SERVED_SOURCE } served_kind;

/* Set `options`, and zero the rest. */
typedef struct {
    const symbols_options *options;
    bool has_started;
    void *library;
    struct debuginfod_client *client; /* NULL if the library is missing. */
    const char *wanted;               /* The path whose file is being fetched. */
    uint64_t waited_ns;
    bool is_cache_only; /* The servers have failed, or have had all the time that they get. */
} debug_server;

/* The path of the file in the cache, or NULL. `path` is that of the source or else of the binary.
 * Any trouble but a file that the servers lack gives a warning. */
const char *debug_server_fetch(debug_server *server, served_kind kind, decoder build_id,
                               const char *path, arena *memory, note_list *notes);

void debug_server_close(debug_server *server);
