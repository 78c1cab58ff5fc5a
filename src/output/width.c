#include "output/width.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/macros.h"
#include "base/short_name.h"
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

/* The columns from a qualified name's last "::" to its end; 0 if it has none. */
static size_t width_of_last_part(const char *string)
{
    const char *last = NULL;
    for (const char *at = string; (at = strstr(at, "::")); at += 2)
        last = at;
    return last ? width_of(last) : 0;
}

/* A name's template arguments go first, then its return type, and then its parameters. After that,
 * both ends tell it from its neighbours, so the middle goes, and a method's own name stays. */
const char *width_shorten_name(arena *memory, const char *string, size_t width)
{
    if (width_of(string) > width)
        string = short_name_plain(memory, string);
    if (width_of(string) > width)
        string = short_name_fold(memory, string, "<>");
    if (width_of(string) > width)
        string = short_name_without_return(memory, string);
    if (width_of(string) > width)
        string = short_name_fold(memory, string, "()");
    size_t left = width_of(string), last = width_of_last_part(string);
    if (left <= width)
        return string;
    size_t head = 0, head_room = width * 3 / 5;
    if (last < width)
        head_room = MIN(head_room, width - last);
    const char *head_end = string;
    while (head + 2 <= head_room)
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
