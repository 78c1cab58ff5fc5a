#include "base/csv_row.h"

#include <string.h>

/* Spreadsheets pad and group digits with no-break spaces. */
static size_t wide_space_length(const char *at)
{
    return !strncmp(at, "\u00a0", 2) ? 2 : !strncmp(at, "\u202f", 3) ? 3 : 0;
}

/* Copies one character, with any blank as a space and none at the start of the cell. */
static const char *copy_character(csv_row *row, const char *at)
{
    size_t wide = wide_space_length(at);
    bool is_blank = wide || *at == ' ' || *at == '\t' || *at == '\n';
    if (!is_blank || row->bytes.count > row->offsets.items[row->offsets.count - 1])
        array_push(&row->bytes, (char)(is_blank ? ' ' : *at));
    return at + (wide ?: 1);
}

/* Gives the cell's end, or NULL if its quote is not closed. */
static const char *read_cell(csv_row *row, const char *at, char separator)
{
    size_t start = *array_push(&row->offsets, row->bytes.count);
    at += strspn(at, separator == '\t' ? " " : " \t");
    if (*at == '"') {
        for (at++; *at != '"' || *++at == '"'; at = copy_character(row, at))
            if (!*at)
                return NULL;
    }
    while (*at && *at != '\n' && *at != separator && (separator != ' ' || *at != '\t'))
        at = copy_character(row, at);
    while (row->bytes.count > start && row->bytes.items[row->bytes.count - 1] == ' ')
        row->bytes.count--;
    array_push(&row->bytes, '\0');
    return at;
}

const char *csv_row_read(csv_row *row, const char *start, char separator)
{
    row->start = start;
    row->bytes.count = row->offsets.count = 0;
    for (const char *at = start; row->offsets.count < CSV_MAX_COLUMNS; at++) {
        at = read_cell(row, at, separator);
        if (!at)
            return "a quote is never closed: close or remove it";
        if (!*at || *at == '\n') {
            row->next = at + (*at == '\n');
            return NULL;
        }
    }
    return "a row has at most 16384 cells: remove some columns";
}

const char *csv_row_cell(const csv_row *row, size_t column)
{
    return column < row->offsets.count ? row->bytes.items + row->offsets.items[column] : "";
}

size_t csv_row_width(const csv_row *row)
{
    size_t width = row->offsets.count;
    while (width && !*csv_row_cell(row, width - 1))
        width--;
    return width;
}

void csv_row_free(csv_row *row)
{
    array_free(&row->bytes);
    array_free(&row->offsets);
}
