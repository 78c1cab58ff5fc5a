#include "output/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

enum { DIGITS = 12 };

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

void table_add_columns(table *result, const table_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_push(&result->columns, columns[i]);
}

table_cell *table_add_row(table *result)
{
    return *array_push(&result->rows,
                       arena_allocate(&result->memory, result->columns.count, sizeof(table_cell)));
}

void table_free(table *result)
{
    for (size_t i = 0; i < result->columns.count; i++)
        if (result->columns.items[i].type == COLUMN_JSON)
            array_each(row, &result->rows)
                json_decref((*row)[i].json);
    array_free(&result->columns);
    array_free(&result->rows);
    arena_free(&result->memory);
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

static json_t *json_of(column_type type, table_cell cell)
{
    if (type == COLUMN_TEXT)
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

/* Only ASCII leaves, since JSON would let C1 controls through to a terminal. */
static void print_and_release(json_t *value, size_t flags, FILE *out)
{
    json_dumpf(value, out, flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    json_decref(value);
}

void table_print_json_value(json_t *value, FILE *out)
{
    print_and_release(value, JSON_ENCODE_ANY, out);
}

json_t *table_json_row(const table *result, const table_cell *cells)
{
    json_t *object = json_object();
    for (size_t i = 0; i < result->columns.count; i++) {
        const table_column *column = &result->columns.items[i];
        if (column->key && cells[i].present)
            json_object_set_new(object, column->key, json_of(column->type, cells[i]));
    }
    return object;
}

json_t *table_json_strings(const char *const *strings, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, table_json_string(strings[i]));
    return list;
}

void table_print_json_head(json_t *head, const char *key, FILE *out)
{
    fputs("{\n", out);
    for (void *field = json_object_iter(head); field; field = json_object_iter_next(head, field)) {
        fprintf(out, "  \"%s\": ", json_object_iter_key(field));
        table_print_json_value(json_incref(json_object_iter_value(field)), out);
        fputs(",\n", out);
    }
    json_decref(head);

    fprintf(out, "  \"%s\": [", key);
}

void table_print_json_separator(size_t rows_before, FILE *out)
{
    fputs(rows_before ? ",\n    " : "\n    ", out);
}

void table_print_json_tail(size_t rows_before, FILE *out)
{
    fputs(rows_before ? "\n  ]\n}\n" : "]\n}\n", out);
}

void table_print_json_fields(const table *result, const table_cell *cells, FILE *out)
{
    print_and_release(table_json_row(result, cells), JSON_EMBED, out);
}

void table_print_json_row(const table *result, const table_cell *cells, FILE *out)
{
    table_print_json_value(table_json_row(result, cells), out);
}

/* A row at a time, so that memory does not grow with the table, and each has its own line. */
void table_print_json(const table *result, json_t *head, const char *key, FILE *out)
{
    table_print_json_head(head, key, out);
    for (size_t i = 0; i < result->rows.count; i++) {
        table_print_json_separator(i, out);
        table_print_json_row(result, result->rows.items[i], out);
    }
    table_print_json_tail(result->rows.count, out);
}

static void print_csv_text(const char *string, FILE *out)
{
    arena memory = {0};
    string = table_printable(&memory, string);
    const char *quote = strpbrk(string, "\",") ? "\"" : "";
    fputs(quote, out);
    if (*string && strchr("=+-@", *string))
        fputc('\'', out);
    for (; *string; string++) {
        if (*string == '"')
            fputc('"', out);
        fputc(*string, out);
    }
    fputs(quote, out);
    arena_free(&memory);
}

static void print_csv_cell(column_type type, table_cell cell, FILE *out)
{
    if (type == COLUMN_TEXT)
        print_csv_text(cell.text, out);
    else if (type == COLUMN_ADDRESS)
        fprintf(out, "0x%" PRIx64, cell.address);
    else
        table_print_json_value(json_of(type, cell), out);
}

void table_print_csv_row(const table *result, const table_cell *cells, FILE *out)
{
    const char *separator = "";
    for (size_t i = 0; i < result->columns.count; i++) {
        const table_column *column = &result->columns.items[i];
        if (!column->key || column->type == COLUMN_JSON)
            continue;
        fputs(separator, out);
        separator = ",";
        if (!cells)
            print_csv_text(column->key, out);
        else if (cells[i].present)
            print_csv_cell(column->type, cells[i], out);
    }
    fputc('\n', out);
}

void table_print_csv(const table *result, FILE *out)
{
    table_print_csv_row(result, NULL, out);
    array_each(row, &result->rows)
        table_print_csv_row(result, *row, out);
}
