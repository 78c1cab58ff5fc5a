#include "symbols/source_path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

const char *source_path_tidy(const char *path, arena *memory)
{
    size_t prefix = path[0] == '/' ? 1 : strncmp(path, "./", 2) ? 0 : 2;
    char *tidy = memcpy(arena_allocate(memory, strlen(path) + 2, 1), path, prefix);
    char *out = tidy + prefix; /* Each part is written with a slash after it. */
    size_t depth = 0;
    for (const char *at = path; *(at += strspn(at, "/"));) {
        size_t length = strcspn(at, "/");
        bool is_parent = length == 2 && !strncmp(at, "..", 2);
        if (is_parent && depth) {
            depth--;
            for (out--; out > tidy && out[-1] != '/';)
                out--;
        } else if (length != 1 || *at != '.') {
            depth += !is_parent;
            out = stpcpy(mempcpy(out, at, length), "/");
        }
        at += length;
    }
    if (out == tidy + prefix)
        return path;
    out[-1] = '\0';
    return tidy;
}

const char *source_path_resolve(const char *path, arena *memory)
{
    const char *tidy = source_path_tidy(path, memory);
    struct stat given, tidied;
    char real[PATH_MAX];
    if (!strstr(path, "/../") || stat(path, &given) ||
        (!stat(tidy, &tidied) && tidied.st_dev == given.st_dev && tidied.st_ino == given.st_ino))
        return tidy;
    return realpath(path, real) ? arena_string(memory, real) : path;
}
