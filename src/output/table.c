#include "output/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

table_cell cell_text(const char *string)
{
    return (table_cell){.present = string != NULL, .text = string};
}

table_cell cell_number(double number)
{
    return (table_cell){.present = isfinite(number), .number = number};
}

table_cell cell_count(uint64_t count)
{
    return cell_number((double)count);
}

table_cell cell_flag(bool flag)
{
    return cell_number(flag);
}

table_cell cell_address(uint64_t address)
{
    return (table_cell){.present = true, .address = address};
}

table_cell cell_json(json_t *value)
{
    return (table_cell){.present = value != NULL, .json = value};
}

table_cell *table_put(table *rows, const char *key, const char *heading, unsigned kind,
                      table_cell cell)
{
    const unsigned type_bits = COLUMN_ELASTIC - 1;
    if (rows->draft.count == rows->columns.count)
        array_push(&rows->columns,
                   (table_column){key, heading, kind & type_bits, kind & ~type_bits});
    return array_push(&rows->draft, cell);
}

table_cell *table_end_row(table *rows)
{
    table_cell *cells = table_add_row(rows);
    memcpy(cells, rows->draft.items, rows->draft.count * sizeof *cells);
    rows->draft.count = 0;
    return cells;
}

void table_add_columns(table *rows, const table_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_push(&rows->columns, columns[i]);
}

table_cell *table_add_row(table *rows)
{
    return *array_push(&rows->rows,
                       arena_allocate(&rows->memory, rows->columns.count, sizeof(table_cell)));
}

void table_keep(table *rows, size_t limit)
{
    for (; rows->rows.count > limit; rows->left_out++) {
        const table_cell *cells = rows->rows.items[--rows->rows.count];
        for (size_t i = 0; i < rows->columns.count; i++)
            if (rows->columns.items[i].type == COLUMN_JSON)
                json_decref(cells[i].json);
    }
}

void table_clear(table *rows)
{
    table_keep(rows, 0);
    rows->left_out = 0;
}

void table_free(table *rows)
{
    table_clear(rows);
    array_free(&rows->columns);
    array_free(&rows->rows);
    array_free(&rows->draft);
    arena_free(&rows->memory);
}

const char *table_printable(arena *memory, const char *string)
{
    size_t size = strlen(string) * 4 + 1;
    text out = text_in(arena_allocate(memory, size, 1), size);
    text_add_printable(&out, string);
    return out.bytes;
}

json_t *table_json_string(const char *string)
{
    json_t *result = json_string(string);
    if (result)
        return result;

    size_t size = strlen(string) * 4 + 1;
    text out = text_in(memory_allocate(size, 1), size);
    while (*string) {
        uint32_t code;
        size_t length = text_decode_utf8(string, &code);
        if (length)
            text_add_bytes(&out, string, length);
        else
            text_add_printable(&out, (char[]){*string, '\0'});
        string += length ? length : 1;
    }
    result = json_string(out.bytes);
    free(out.bytes);
    return result;
}

static bool is_whole(column_type type, double number)
{
    return (type == COLUMN_COUNT || type == COLUMN_ID || type == COLUMN_BYTES) &&
           fabs(number) < 0x1p63;
}

json_t *table_json_cell(column_type type, table_cell cell)
{
    if (type == COLUMN_TEXT || type == COLUMN_NUMERAL)
        return table_json_string(cell.text);
    if (type == COLUMN_JSON)
        return json_incref(cell.json);
    if (type == COLUMN_FLAG)
        return json_boolean(cell.number != 0);
    if (type == COLUMN_ADDRESS)
        return json_sprintf("0x%" PRIx64, cell.address);
    return is_whole(type, cell.number) ? json_integer(llround(cell.number))
                                       : json_real(cell.number);
}

json_t *table_json_strings(const char *const *strings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, table_json_string(strings[i]));
    return list;
}
