#include "cli/prose.h"

#include <stdarg.h>
#include <string.h>

#include "base/macros.h"
#include "base/table.h"
#include "base/width.h"

enum { HANGING_INDENT = 2, NARROWEST = 20 };

static void print_line(const char *line, size_t width)
{
    size_t rest_indent = strspn(line, " ") + HANGING_INDENT;
    for (size_t indent = 0;; indent = rest_indent) {
        size_t length =
            width ? width_first_line(line, MAX(width, indent + NARROWEST) - indent) : strlen(line);
        printf("%*s%.*s\n", (int)indent, "", (int)length, line);
        line += length + strspn(line + length, " ");
        if (!*line)
            return;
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
        print_line(line, width);
    arena_free(&memory);
}
