#include "output/csv.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_plain_ascii(const char *string)
{
    while (*string >= ' ' && *string <= '~')
        string++;
    return !*string;
}

static void print_text(const char *string)
{
    arena memory = {0};
    if (!is_plain_ascii(string))
        string = table_printable(&memory, string);
    const char *quote = strpbrk(string, "\",") ? "\"" : "";
    fputs_unlocked(quote, stdout);
    if (*string && strchr("=+-@", *string))
        putchar_unlocked('\'');
    for (; *string; string++) {
        if (*string == '"')
            putchar_unlocked('"');
        putchar_unlocked(*string);
    }
    fputs_unlocked(quote, stdout);
    arena_free(&memory);
}

static void print_cell(column_type type, table_cell cell)
{
    if (type == COLUMN_TEXT) {
        print_text(cell.text);
    } else if (type == COLUMN_NUMERAL) {
        fputs_unlocked(cell.text, stdout);
    } else if (type == COLUMN_ADDRESS) {
        printf("0x%" PRIx64, cell.address);
    } else {
        json_t *value = table_json_cell(type, cell);
        json_dumpf(value, stdout, TABLE_JSON_FLAGS);
        json_decref(value);
    }
}

void csv_print_row(const table *rows, const table_cell *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < rows->columns.count; i++) {
        const table_column *column = &rows->columns.items[i];
        if (!column->key || column->type == COLUMN_JSON)
            continue;
        fputs_unlocked(separator, stdout);
        separator = ",";
        if (!cells)
            print_text(column->key);
        else if (cells[i].present)
            print_cell(column->type, cells[i]);
    }
    putchar_unlocked('\n');
}

void csv_print_table(const table *rows)
{
    csv_print_row(rows, NULL);
    array_each(cells, &rows->rows)
        csv_print_row(rows, *cells);
}
