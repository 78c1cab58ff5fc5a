#include "output/json.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void json_put_text(json_t *object, const char *key, const char *string)
{
    if (string)
        json_object_set_new(object, key, table_json_string(string));
}

void json_put_number(json_t *object, const char *key, double number)
{
    if (isfinite(number))
        json_object_set_new(object, key, json_real(number));
}

void json_put_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer(count < INT64_MAX ? count : INT64_MAX));
}

void json_put_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

json_t *json_of_row(const table *rows, const table_cell *cells)
{
    json_t *object = json_object();
    for (size_t i = 0; i < rows->columns.count; i++) {
        const table_column *column = &rows->columns.items[i];
        if (column->key && cells[i].present)
            json_object_set_new(object, column->key, table_json_cell(column->type, cells[i]));
    }
    return object;
}

static void begin_item(json_printer *out, const char *key)
{
    if (out->depth && out->depth <= out->broken_levels)
        printf("%s\n%*s", out->needs_comma ? "," : "", 2 * (int)out->depth, "");
    else if (out->needs_comma)
        fputs_unlocked(", ", stdout);
    if (key)
        printf("\"%s\": ", key);
    out->needs_comma = true;
}

static void begin_nested(json_printer *out, const char *key, const char brackets[2])
{
    begin_item(out, key);
    putchar_unlocked(brackets[0]);
    out->closers[out->depth++] = brackets[1];
    out->needs_comma = false;
}

void json_begin_object(json_printer *out, const char *key)
{
    begin_nested(out, key, "{}");
}

void json_begin_list(json_printer *out, const char *key)
{
    begin_nested(out, key, "[]");
}

void json_print_value(json_printer *out, const char *key, json_t *value)
{
    begin_item(out, key);
    json_dumpf(value, stdout, TABLE_JSON_FLAGS);
    json_decref(value);
}

/* Several times faster than printf(), for lists of millions. */
void json_print_count(json_printer *out, const char *key, uint64_t count)
{
    char digits[32];
    text number = TEXT_IN(digits);
    text_add_decimal(&number, count, 0);
    begin_item(out, key);
    fputs_unlocked(digits, stdout);
}

void json_print_number(json_printer *out, const char *key, const char *format, ...)
{
    begin_item(out, key);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

void json_print_fields(json_printer *out, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) json_print_value(out, key, json_incref(value));
    json_decref(object);
}

void json_end(json_printer *out)
{
    if (--out->depth < out->broken_levels && out->needs_comma)
        printf("\n%*s", 2 * (int)out->depth, "");
    putchar_unlocked(out->closers[out->depth]);
    out->needs_comma = true;
}

void json_finish(json_printer *out)
{
    while (out->depth)
        json_end(out);
    putchar('\n');
}

void json_print_line(json_t *value)
{
    json_printer out = {0};
    json_print_value(&out, NULL, value);
    json_finish(&out);
}

json_printer json_begin_table(json_t *head, const char *key)
{
    json_printer out = {.broken_levels = 2};
    json_begin_object(&out, NULL);
    json_print_fields(&out, head);
    json_begin_list(&out, key);
    return out;
}

void json_print_table(json_t *head, const char *key, const table *rows)
{
    json_printer out = json_begin_table(head, key);
    array_each(cells, &rows->rows)
        json_print_value(&out, NULL, json_of_row(rows, *cells));
    json_finish(&out);
}
