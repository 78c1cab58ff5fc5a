#include "output/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/units.h"
#include "output/width.h"

enum {
    HANGING_INDENT = 2,
    NARROWEST = 20, /* Three or four words: narrower prose is harder to read than an overflow. */
};

printer printer_for(FILE *stream)
{
    printer to = {.stream = stream};
    if (!isatty(fileno(stream)))
        return to;
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    to.colour = !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
    const char *columns = getenv("COLUMNS");
    uint64_t width;
    struct winsize size;
    if (columns && units_parse_count(columns, &width))
        to.width = MIN(width, UINT16_MAX);
    else if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        to.width = size.ws_col;
    return to;
}

/* The first line starts with `lead`, and the others with `rest_indent` spaces. */
static void print_wrapped(printer to, const char *lead, const char *words, size_t rest_indent)
{
    size_t column = to.indent + strlen(lead);
    do {
        size_t length = to.width
                            ? width_first_line(words, MAX(to.width, column + NARROWEST) - column)
                            : strlen(words);
        fprintf(to.stream, "%*s%.*s\n", (int)column, lead, (int)length, words);
        words += length + strspn(words + length, " ");
        lead = "";
        column = rest_indent;
    } while (*words);
}

/* Formats `format` up to each of its own newlines in turn, which tells those newlines from any in
 * the arguments. The compiler has checked the whole format at the call. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void print_formatted(printer to, const char *format, va_list arguments)
{
    arena memory = {0};
    const char *end = format;
    size_t printed = 0;
    do {
        end = strchrnul(end, '\n');
        va_list copy;
        va_copy(copy, arguments);
        char *so_far = arena_format_list(&memory, arena_copy(&memory, format, end - format), copy);
        va_end(copy);
        const char *line = table_printable(&memory, so_far + printed);
        print_wrapped(to, "", line, strspn(line, " ") + HANGING_INDENT);
        printed = strlen(so_far) + 1;
    } while (*end++);
    arena_free(&memory);
}

void print_line_to(printer to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    to.width = 0;
    print_formatted(to, format, arguments);
    va_end(arguments);
}

void print_prose(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(printer_for(stdout), format, arguments);
    va_end(arguments);
}

void print_definition(const char *term, size_t column, const char *meaning)
{
    enum { GAP = 2 };
    arena memory = {0};
    bool fits = strlen(term) + GAP <= column;
    if (!fits)
        print_line("%s", term);
    print_wrapped(printer_for(stdout), arena_format(&memory, "%-*s", (int)column, fits ? term : ""),
                  meaning, column);
    arena_free(&memory);
}

void print_paragraphs(const char *lines)
{
    arena memory = {0};
    printer to = printer_for(stdout);
    char *rest = arena_string(&memory, lines);
    bool fits = true;
    for (char *line = rest, *end; to.width && (end = strchr(line, '\n')); line = end + 1) {
        fits &= (size_t)(end - line) <= to.width;
        if (end > line && end[1] && end[1] != '\n' && end[1] != ' ')
            *end = ' ';
    }
    if (fits)
        print_unescaped(stdout, lines);
    for (const char *line; !fits && (line = strsep(&rest, "\n")) && rest;)
        print_wrapped(to, "", line, 0);
    arena_free(&memory);
}
