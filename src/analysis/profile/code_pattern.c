#include "analysis/profile/code_pattern.h"

#include <string.h>

#include "base/short_name.h"

/* Whether the pieces between stars occur in that order. */
static bool occurs(arena *memory, const char *wanted, const char *subject)
{
    char *pieces = arena_string(memory, wanted);
    for (const char *piece; subject && (piece = strsep(&pieces, "*"));)
        if ((subject = strcasestr(subject, piece)))
            subject += strlen(piece);
    return subject;
}

/* Or "main" would find every function of a project that is kept in a folder of that name. */
static const char *part_to_search(const char *wanted, const char *file)
{
    const char *slash = file && !strchr(wanted, '/') ? strrchr(file, '/') : NULL;
    return slash ? slash + 1 : file;
}

bool code_pattern_matches(const char *pattern, const symbols_function *function, const char *file)
{
    arena memory = {0};
    const char *bare = short_name_bare(&memory, function->name);
    char *texts = arena_string(&memory, pattern);
    bool found = false;
    for (const char *wanted; !found && (wanted = strsep(&texts, "|"));)
        found = *wanted &&
                (occurs(&memory, wanted, bare) || occurs(&memory, wanted, function->module) ||
                 occurs(&memory, wanted, part_to_search(wanted, file)));
    arena_free(&memory);
    return found;
}
