#include "cli/common/prose.h"

#include <stdarg.h>
#include <string.h>

#include "base/macros.h"
#include "output/table.h"
#include "output/width.h"

enum { HANGING_INDENT = 2, NARROWEST = 20 };

/* From `column`, where the cursor is. */
static void print_line(const char *line, size_t width, size_t column, size_t rest_indent)
{
    for (;; column = rest_indent) {
        size_t length =
            width ? width_first_line(line, MAX(width, column + NARROWEST) - column) : strlen(line);
        printf("%.*s\n", (int)length, line);
        line += length + strspn(line + length, " ");
        if (!*line)
            return;
        printf("%*s", (int)rest_indent, "");
    }
}

void prose_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    arena memory = {0};
    char *rest = arena_format_list(&memory, format, arguments);
    va_end(arguments);

    size_t width = table_style_for(stdout).width;
    for (const char *line; (line = strsep(&rest, "\n"));)
        print_line(line, width, 0, strspn(line, " ") + HANGING_INDENT);
    arena_free(&memory);
}

void prose_finish_line(size_t column, const char *words)
{
    print_line(words, table_style_for(stdout).width, column, column);
}

void prose_print_paragraphs(const char *lines)
{
    arena memory = {0};
    size_t width = table_style_for(stdout).width;
    char *rest = arena_string(&memory, lines);
    bool fits = true;
    for (char *line = rest, *end; width && (end = strchr(line, '\n')); line = end + 1) {
        fits &= (size_t)(end - line) <= width;
        if (end > line && end[1] && end[1] != '\n' && end[1] != ' ')
            *end = ' ';
    }
    if (fits)
        fputs(lines, stdout);
    for (const char *line; !fits && (line = strsep(&rest, "\n")) && rest;)
        print_line(line, width, 0, 0);
    arena_free(&memory);
}

void prose_print_notes(const char *const *notes, size_t count)
{
    arena memory = {0};
    for (size_t i = 0; i < count; i++)
        prose_print("Note: %s", table_printable(&memory, notes[i]));
    arena_free(&memory);
}
