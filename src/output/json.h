/* Builds and prints JSON. Strings may hold any bytes, and only ASCII is printed, because JSON would
 * let C1 control characters through to a terminal. */
#pragma once

#include <stdio.h>

#include "output/table.h"

/* Each adds a field to an object. A NULL string and a number that is not finite are left out. */
void json_put_text(json_t *object, const char *key, const char *string);
void json_put_number(json_t *object, const char *key, double number);
void json_put_count(json_t *object, const char *key, uint64_t count);
void json_put_flag(json_t *object, const char *key, bool flag);
#define json_put_texts(object, key, array)                                                         \
    json_object_set_new(object, key, table_json_strings((array)->items, (array)->count))

/* An object of a row's cells that are present, under their columns' keys. */
json_t *json_of_row(const table *rows, const table_cell *cells);

/* Prints one object: the fields of `head`, which may be NULL, and then the rows under `key`, a line
 * each. Releases `head`. */
void json_print_table(json_t *head, const char *key, const table *rows);

/* Prints a value on one line, and releases it. */
void json_print_line(json_t *value);

/* Prints one value on stdout piece by piece, for output too large to build first. A zeroed printer
 * puts it all on one line. */
typedef struct {
    unsigned broken_levels; /* The items of so many outer levels each start a line. */
    unsigned depth;
    char closers[8]; /* Of the open objects and lists. No command nests deeper. */
    bool needs_comma;
} json_printer;

/* Starts the layout of json_print_table(), and leaves the list under `key` open for the rows. */
json_printer json_begin_table(json_t *head, const char *key);

/* In these, `key` is NULL for an item of a list and for the outermost value. */
void json_begin_object(json_printer *out, const char *key);
void json_begin_list(json_printer *out, const char *key);
void json_print_value(json_printer *out, const char *key, json_t *value); /* Releases it. */
void json_print_count(json_printer *out, const char *key, uint64_t count);
void json_print_number(json_printer *out, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints the fields of `object` into the open object, and releases it. */
void json_print_fields(json_printer *out, json_t *object);

/* Closes the innermost open object or list. */
void json_end(json_printer *out);

/* Closes all that is still open, and ends the line. */
void json_finish(json_printer *out);
