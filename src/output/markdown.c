#include "output/markdown.h"

#include <string.h>

#include "output/print.h"

static const char *with_backslashes(arena *memory, const char *string, const char *special)
{
    char *escaped = arena_allocate(memory, 2 * strlen(string) + 1, 1), *end = escaped;
    for (; *string; string++) {
        if (strchr(special, *string))
            *end++ = '\\';
        *end++ = *string;
    }
    return escaped;
}

const char *markdown_text(arena *memory, const char *string)
{
    return with_backslashes(memory, table_printable(memory, string), "\\`*_[]<>&|~$");
}

/* The fence is longer than any run of backticks inside it. */
const char *markdown_code(arena *memory, const char *string)
{
    string = table_printable(memory, string);
    const char *fence = "`";
    while (strstr(string, fence))
        fence = arena_format(memory, "%s`", fence);
    const char *gap = fence[1] ? " " : "";
    return arena_format(memory, "%s%s%s%s%s", fence, gap, string, gap, fence);
}

static bool is_shown(const table *rows, size_t column)
{
    array_each(cells, &rows->rows)
        if ((*cells)[column].present)
            return rows->columns.items[column].heading;
    return false;
}

static const char *cell_markup(arena *memory, const table_column *column, table_cell cell)
{
    const char *value = table_format_cell(memory, column->type, cell);
    if (*value && column->style & COLUMN_ELASTIC)
        return with_backslashes(memory, markdown_code(memory, value), "|");
    return markdown_text(memory, value + strspn(value, " "));
}

void markdown_print_table(const table *rows)
{
    arena memory = {0};
    const char *headings = "|", *rule = "|";
    array_each(column, &rows->columns) {
        if (!is_shown(rows, (size_t)(column - rows->columns.items)))
            continue;
        headings = arena_format(&memory, "%s %s |", headings, column->heading);
        rule = arena_format(&memory, "%s%s|", rule, column->type == COLUMN_TEXT ? "---" : "--:");
    }
    print_line("%s\n%s", headings, rule);
    array_each(cells, &rows->rows) {
        const char *line = "|";
        for (size_t i = 0; i < rows->columns.count; i++)
            if (is_shown(rows, i))
                line = arena_format(&memory, "%s %s |", line,
                                    cell_markup(&memory, &rows->columns.items[i], (*cells)[i]));
        print_line("%s", line);
    }
    if (rows->left_out)
        print_line("\n... and %s more", table_count_text(&memory, rows->left_out));
    arena_free(&memory);
}
