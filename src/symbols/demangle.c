#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

static const char *const clone_marks[] = {"cold",       "part",        "isra", "constprop",
                                          "localalias", "specialized", NULL};
static const char *const private_marks[] = {"lto_priv", "llvm", "__uniq", NULL};

/* Whether `at` starts with one of `marks` as a whole word. */
static bool is_marked(const char *at, const char *const *marks)
{
    size_t length = strcspn(at, ".@");
    for (; *marks; marks++)
        if (strlen(*marks) == length && !strncmp(at, *marks, length))
            return true;
    return false;
}

/* Whether all that follows a dot is marks and numbers. Go's "pkg.part.Read" is a name. */
static bool is_suffix(const char *dot, const char *end)
{
    for (; dot < end; dot += 1 + strcspn(dot + 1, ".@"))
        if (!isdigit((unsigned char)dot[1]) && !is_marked(dot + 1, clone_marks) &&
            !is_marked(dot + 1, private_marks))
            return false;
    return true;
}

static size_t length_before(const char *symbol, size_t length, const char *const *marks)
{
    for (size_t i = 1; i < length; i++)
        if (symbol[i] == '.' && is_marked(symbol + i + 1, marks) &&
            is_suffix(symbol + i, symbol + length))
            return i;
    return length;
}

size_t demangle_stem_length(const char *symbol)
{
    return length_before(symbol, *symbol ? 1 + strcspn(symbol + 1, "@") : 0, clone_marks);
}

const char *demangle(arena *memory, const char *symbol)
{
    size_t length = length_before(symbol, demangle_stem_length(symbol), private_marks);
    const char *stem = arena_copy(memory, symbol, length);

    const char *separator = strncmp(stem, "__", 2) ? NULL : strstr(stem + 2, "_MOD_");
    if (separator && islower((unsigned char)stem[2]))
        return arena_format(memory, "%.*s::%s", (int)(separator - stem - 2), stem + 2,
                            separator + strlen("_MOD_"));

    char *plain = cplus_demangle(stem, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    const char *result = plain ? arena_string(memory, plain) : stem;
    free(plain);
    return result;
}

bool demangle_is_rust(const char *symbol)
{
    char *plain = rust_demangle(symbol, 0);
    bool is_rust = plain;
    free(plain);
    return is_rust;
}
