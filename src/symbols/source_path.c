#include "symbols/source_path.h"

#include <string.h>

#include "base/hash.h"

bool source_path_check_maps(const symbols_options *options, failure *why)
{
    for (size_t i = 0; i < options->source_map_count; i++) {
        const char *rule = options->source_maps[i];
        if (!strchr(rule, '=') || rule[0] == '=')
            return fail(why, "the source map '%s' is not OLD=NEW, such as /build/app=/home/me/app",
                        rule);
    }
    return true;
}

static size_t without_final_slashes(const char *path, size_t length)
{
    while (length && path[length - 1] == '/')
        length--;
    return length;
}

const char *source_path_remap(const symbols_options *options, const char *path, arena *memory)
{
    for (size_t i = 0; i < options->source_map_count; i++) {
        const char *old = options->source_maps[i], *new = strchr(old, '=') + 1;
        size_t length = without_final_slashes(old, (size_t)(new - 1 - old));
        if (strncmp(path, old, length) != 0 || (path[length] && path[length] != '/'))
            continue;
        const char *rest = path + length;
        return *new ? arena_format(memory, "%.*s%s", (int)without_final_slashes(new, strlen(new)),
                                   new, rest)
                    : rest + strspn(rest, "/");
    }
    return path;
}

/* From the end, so that each ".." is met before the directory that it cancels. */
uint64_t source_path_hash(const char *path)
{
    uint64_t hash = 0;
    size_t to_cancel = 0;
    for (size_t end = strlen(path), start; end; end = start ? start - 1 : 0) {
        const char *slash = memrchr(path, '/', end);
        start = slash ? (size_t)(slash + 1 - path) : 0;
        size_t length = end - start;
        if (length <= 2 && !strncmp(path + start, "..", length))
            to_cancel += length == 2;
        else if (to_cancel)
            to_cancel--;
        else
            hash = hash_mix(hash + hash_bytes(path + start, length));
    }
    return hash;
}
