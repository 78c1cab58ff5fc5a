#include "cli/common/shell.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "output/table.h"

static const char *below_here(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    bool is_below = length > 1 && strncmp(path, here, length) == 0 && path[length] == '/';
    return is_below && path[length + 1] != '-' ? path + length + 1 : path;
}

const char *shell_path(arena *memory, const char *path)
{
    return shell_word(memory, below_here(path));
}

const char *shell_word(arena *memory, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
    const char *rest = table_printable(memory, word);
    if (*rest != '=' && !rest[strspn(rest, plain)])
        return rest;
    const char *quoted = "'";
    for (const char *quote; (quote = strchr(rest, '\'')); rest = quote + 1)
        quoted = arena_format(memory, "%s%.*s'\\''", quoted, (int)(quote - rest), rest);
    return arena_format(memory, "%s%s'", quoted, rest);
}
