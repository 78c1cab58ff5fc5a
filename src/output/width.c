#include "output/width.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"

/* The columns that a character takes, whatever the user's locale. */
static unsigned character_width(uint32_t code)
{
    enum { FIRST_COMBINING = 0x300 };
    static locale_t unicode;
    if (code < FIRST_COMBINING ||
        (!unicode && !(unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL))))
        return 1;
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : width;
}

/* Moves past one character of printable text, and gives its width. */
static unsigned step(const char **string)
{
    uint32_t code;
    *string += text_decode_utf8(*string, &code);
    return character_width(code);
}

size_t width_of(const char *string)
{
    size_t width = 0;
    while (*string)
        width += step(&string);
    return width;
}

/* Whether the bracket at `at` opens the arguments of a name, and is no operator. */
static bool opens_arguments(const char *string, const char *at)
{
    const size_t word = strlen("operator");
    if (at == string || at[-1] == ' ' || at[-1] == ':' || at[-1] == *at)
        return false;
    return (size_t)(at - string) < word || strncmp(at - word, "operator", word) != 0;
}

/* "map<int, pair<int, int> >::find" becomes "map<…>::find", given the `brackets` "<>". */
static const char *fold(arena *memory, const char *string, const char brackets[2])
{
    size_t size = strlen(string) + 1, depth = 0;
    text folded = text_in(arena_allocate(memory, size, 1), size);
    const char *inside = NULL;
    for (const char *at = string; *at; at++) {
        if (!depth) {
            text_add_bytes(&folded, at, 1);
            depth = *at == brackets[0] && opens_arguments(string, at);
            inside = at + 1;
        } else if (*at == brackets[0]) {
            depth++;
        } else if (*at == brackets[1] && at[-1] != '-' && --depth == 0) {
            bool is_short = at - inside <= (ptrdiff_t)strlen("double");
            text_add_bytes(&folded, is_short ? inside : "…",
                           is_short ? (size_t)(at - inside) : strlen("…"));
            text_add_bytes(&folded, at, 1);
        }
    }
    return depth ? string : folded.bytes;
}

/* A name's template arguments go first, and then its parameters. After that, both ends tell it from
 * its neighbours, so the middle goes. */
const char *width_shorten_name(arena *memory, const char *string, size_t width)
{
    if (width_of(string) > width)
        string = fold(memory, string, "<>");
    if (width_of(string) > width)
        string = fold(memory, string, "()");
    size_t left = width_of(string);
    if (left <= width)
        return string;
    const char *head_end = string;
    size_t head = 0;
    while (head + 2 <= width * 3 / 5)
        head += step(&head_end);
    const char *tail = head_end;
    for (left -= head; head + 1 + left > width;)
        left -= step(&tail);
    return arena_format(memory, "%.*s…%s", (int)(head_end - string), string, tail);
}

const char *width_cut_end(arena *memory, const char *string, size_t width)
{
    if (width_of(string) <= width)
        return string;
    const char *end = string, *next = string;
    for (size_t used = step(&next); used < width; used += step(&next))
        end = next;
    return arena_format(memory, "%.*s…", (int)(end - string), string);
}

size_t width_first_line(const char *prose, size_t width)
{
    const char *at = prose, *word_end = NULL, *clause_end = NULL;
    for (size_t used = 0, depth = 0; *at && (used <= width || !word_end);) {
        depth += (*at == '(') - (*at == ')' && depth);
        if (*at == ' ' && at > prose && at[-1] != ' ') {
            word_end = at;
            clause_end = !depth && used >= width / 2 && strchr(",.:;", at[-1]) ? at : clause_end;
        }
        used += step(&at);
    }
    bool is_whole = !word_end || width_of(prose) <= width;
    return is_whole ? strlen(prose) : (size_t)((clause_end ?: word_end) - prose);
}
