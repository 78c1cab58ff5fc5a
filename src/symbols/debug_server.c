#include "symbols/debug_server.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

#define LIBRARY "libdebuginfod.so.1"
#define URLS "DEBUGINFOD_URLS"
#define TOTAL_SECONDS "DEBUGINFOD_MAXTIME"

/* The library's header is not on every system that sect builds on. */
typedef struct debuginfod_client client;
typedef int progress_function(client *, long done, long total);
typedef client *debuginfod_begin(void);
typedef void debuginfod_end(client *);
typedef void debuginfod_set_progressfn(client *, progress_function *);
typedef int debuginfod_find_executable(client *, const uint8_t *id, int size, char **found);
typedef debuginfod_find_executable debuginfod_find_debuginfo;
typedef int debuginfod_find_source(client *, const uint8_t *id, int size, const char *,
                                   char **found);

#define CALL(server, name, ...) ((name *)dlsym((server)->library, #name))(__VA_ARGS__)

/* The library passes its callback nothing of ours before version 0.179. */
static _Thread_local const debug_server *fetching;

static int on_progress(client *unused, long done, long total)
{
    (void)unused;
    fetching->options->on_download(fetching->wanted, total > 0 ? (double)done / (double)total : 0);
    return 0;
}

/* The library's own limits are the ones to use: after a download that we cancel, it remembers for
 * ten minutes that the file does not exist. By default it waits 90 s, three times over. A public
 * server takes a few seconds to unpack a file, and a minute brings all but the largest. */
static void set_default_limits(void)
{
    setenv("DEBUGINFOD_TIMEOUT", "10", false);
    setenv(TOTAL_SECONDS, "60", false);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
}

static void start(debug_server *server, const module_notes *notes)
{
    server->has_started = true;
    set_default_limits();
    server->library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    server->client = server->library ? CALL(server, debuginfod_begin) : NULL;
    if (server->client)
        CALL(server, debuginfod_set_progressfn, server->client, on_progress);
    else
        notes_add(notes, NOTES_WARNING,
                  URLS " is set, but " LIBRARY " cannot be loaded: install it, or unset that");
}

/* Gives a descriptor, or minus an error number. */
static int request(debug_server *server, served_kind kind, decoder build_id, char **found)
{
    int size = (int)bytes_left(build_id);
    fetching = server;
    if (kind == SERVED_SOURCE)
        return CALL(server, debuginfod_find_source, server->client, build_id.at, size,
                    server->wanted, found);
    return kind == SERVED_BINARY
               ? CALL(server, debuginfod_find_executable, server->client, build_id.at, size, found)
               : CALL(server, debuginfod_find_debuginfo, server->client, build_id.at, size, found);
}

/* With no URL at all, some versions do not look in the cache. With a malformed one, they look, and
 * then fail without touching the network. */
static int request_from_cache(debug_server *server, served_kind kind, decoder build_id,
                              char **found, arena *memory)
{
    const char *urls = arena_string(memory, getenv(URLS) ?: "");
    setenv(URLS, "http://[", true);
    int result = request(server, kind, build_id, found);
    setenv(URLS, urls, true);
    return result;
}

static int request_from_servers(debug_server *server, served_kind kind, decoder build_id,
                                char **found, const module_notes *notes)
{
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    int result = request(server, kind, build_id, found);
    server->waited_ns += clock_now_ns(CLOCK_MONOTONIC) - start_ns;
    server->options->on_download(NULL, 1);

    uint64_t limit_seconds = strtoull(getenv(TOTAL_SECONDS) ?: "", NULL, 10);
    bool has_failed = result < 0 && result != -ENOENT && result != -EFBIG;
    bool is_slow =
        result == -ETIME || (limit_seconds && server->waited_ns / NS_PER_SECOND >= limit_seconds);
    if (is_slow)
        notes_add(notes, NOTES_WARNING,
                  "the debuginfod server was too slow for %s, so names may be missing: try again, "
                  "or raise DEBUGINFOD_TIMEOUT and " TOTAL_SECONDS,
                  server->wanted);
    else if (has_failed)
        notes_add(notes, NOTES_WARNING,
                  "debuginfod failed for %s (%s), so names may be missing: check " URLS,
                  server->wanted, strerror(-result));
    server->is_cache_only = is_slow || has_failed;
    return result;
}

const char *debug_server_fetch(debug_server *server, served_kind kind, decoder build_id,
                               const char *path, arena *memory, note_list *notes)
{
    const char *urls = getenv(URLS) ?: "";
    if (!server->options->on_download || !urls[strspn(urls, " ")] || !bytes_left(build_id))
        return NULL;
    module_notes general = {.list = notes};
    if (!server->has_started)
        start(server, &general);
    if (!server->client)
        return NULL;

    char *found = NULL;
    server->wanted = path;
    int file = server->is_cache_only
                   ? request_from_cache(server, kind, build_id, &found, memory)
                   : request_from_servers(server, kind, build_id, &found, &general);
    if (file < 0)
        return NULL;
    close(file);
    const char *cached = arena_string(memory, found);
    free(found);
    return cached;
}

void debug_server_close(debug_server *server)
{
    if (server->client)
        CALL(server, debuginfod_end, server->client);
}
