#include "symbols/folded_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define MARK " (folded with "
#define SEPARATOR ", "

/* Hundreds of a template's instances may fold into one. */
enum { MAX_LISTED = 4 };

static bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && symbol[1] && strchr("ZRDQ", symbol[1]) &&
           (symbol[1] != 'Q' || isupper((unsigned char)symbol[2]));
}

/* Libraries begin their private names with an underscore, and version their old ones. */
static bool is_library_internal(const char *symbol)
{
    return strchr(symbol, '@') ||
           (*symbol == '_' && !is_mangled(symbol) && !strstr(symbol, "_MOD_"));
}

/* Without the underscores of Fortran's conventions, or the 64 of large files. */
static size_t core_length(const char *symbol)
{
    size_t length = strlen(symbol);
    while (length && symbol[length - 1] == '_')
        length--;
    return length > 2 && !strncmp(symbol + length - 2, "64", 2) ? length - 2 : length;
}

bool folded_name_is_alias(const char *symbol, const char *other)
{
    if (is_library_internal(symbol) || is_library_internal(other) ||
        is_mangled(symbol) != is_mangled(other))
        return true;
    /* One is the other with a prefix. */
    size_t length = core_length(symbol), other_length = core_length(other);
    size_t shared = length < other_length ? length : other_length;
    return !strncasecmp(symbol + length - shared, other + other_length - shared, shared);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *folded_name_make(arena *memory, const char *name, const char **others, size_t count)
{
    if (count)
        qsort(others, count, sizeof *others, compare_names);
    const char *list = "";
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(others[i], name) != 0 && (!i || strcmp(others[i], others[i - 1]) != 0) &&
            ++distinct <= MAX_LISTED)
            list = arena_format(memory, "%s%s%s", list, *list ? SEPARATOR : "", others[i]);
    if (distinct > MAX_LISTED)
        list = arena_format(memory, "%s" SEPARATOR "and %zu more", list, distinct - MAX_LISTED);
    return distinct ? arena_format(memory, "%s" MARK "%s)", name, list) : name;
}

bool folded_name_is(const char *name)
{
    return strstr(name, MARK);
}

bool folded_name_lists(const char *name, const char *wanted)
{
    const char *at = strstr(name, MARK);
    size_t length = strlen(wanted);
    for (size_t skip = strlen(MARK); at; at = strstr(at, SEPARATOR), skip = strlen(SEPARATOR)) {
        at += skip;
        if (!strncmp(at, wanted, length) && at[length] && strchr("(,)", at[length]))
            return true;
    }
    return false;
}
