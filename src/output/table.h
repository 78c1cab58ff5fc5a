/* One result, many outputs: a command fills a table, and prints it as text, JSON or CSV.
 * Cells may hold any bytes: in every output they stay text. A zeroed table is empty and ready. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/array.h"

typedef enum {
    COLUMN_TEXT,
    COLUMN_FLAG,    /* "yes" or "no" in text. */
    COLUMN_COUNT,   /* A whole number, in groups of three digits in text. */
    COLUMN_ID,      /* A whole number, as it is. */
    COLUMN_AMOUNT,  /* A count that was estimated, so only text rounds it. */
    COLUMN_SECONDS, /* In text, in the unit that suits each value. */
    COLUMN_SHARE,   /* 0 to 1; a percentage in text. */
    COLUMN_MARGIN,  /* The error of a share. */
    COLUMN_RATIO,   /* Two decimals in text. */
    COLUMN_BYTES,   /* In text, in powers of 1024. */
    COLUMN_ADDRESS, /* A hex string. */
    COLUMN_JSON,    /* A nested value, which only JSON has. */
} column_type;

enum {
    COLUMN_ELASTIC = 1 << 0, /* Its text may lose its middle, so that lines fit the terminal. */
    COLUMN_DIM = 1 << 1,
    COLUMN_HEAT = 1 << 2,  /* Large shares stand out. */
    COLUMN_SPARE = 1 << 3, /* Left out when it would crowd the last column on a terminal. */
    COLUMN_PROSE = 1 << 4, /* With COLUMN_ELASTIC: it is no name, and loses its end instead. */
};

typedef struct {
    const char *key;     /* In JSON and CSV, or NULL to leave it out of them. */
    const char *heading; /* In text, or NULL to leave it out. */
    column_type type;
    unsigned style; /* COLUMN_ELASTIC and so on. */
} table_column;

/* A zeroed cell is absent: blank in text and CSV, and left out of JSON. Text leaves out a column
 * whose cells are all absent. */
typedef struct {
    bool present;
    bool approximate; /* Text shows a '~' before it. */
    union {
        const char *text; /* Of COLUMN_TEXT. It must outlive the table; see `memory`. */
        json_t *json;     /* Of COLUMN_JSON. */
        uint64_t address; /* Of COLUMN_ADDRESS. */
        double number;    /* Of the rest. */
    };
} table_cell;

typedef struct {
    ARRAY(table_column) columns;
    ARRAY(table_cell *) rows;
    arena memory; /* Also for strings that the caller makes for cells. */
} table;

/* Absent when given NULL. */
table_cell cell_text(const char *string);
/* Absent when given NAN or an infinity. */
table_cell cell_number(double number);
table_cell cell_count(uint64_t count);
table_cell cell_flag(bool flag);
table_cell cell_address(uint64_t address);
/* The table releases the value. */
table_cell cell_json(json_t *value);

/* Columns come before the first row. */
void table_add_columns(table *result, const table_column *columns, size_t count);

/* Gives the new row's cells to fill in, one a column, all absent. */
table_cell *table_add_row(table *result);

void table_free(table *result);

/* Text */

typedef struct {
    bool colour;
    unsigned width;  /* In columns, or 0 for no limit. */
    unsigned indent; /* Spaces before each line. */
} table_style;

/* Colour and a width if `out` is a terminal. Honours NO_COLOR, TERM=dumb and COLUMNS. */
table_style table_style_for(FILE *out);

/* The line of headings is left out when they are all "". */
void table_print_text(const table *result, table_style style, FILE *out);

/* A cell as text shows it. */
const char *table_format_cell(arena *memory, column_type type, table_cell cell);

/* "1,234,567" */
const char *table_count_text(arena *memory, uint64_t count);

/* "1 thread", "1,200 threads" */
const char *table_counted(arena *memory, uint64_t count, const char *noun);

/* A bar one character wide, for a share from 0 to 1. Only 0 is blank. */
const char *table_bar(double share);

/* A copy of a name from outside that cannot act on a terminal. */
const char *table_printable(arena *memory, const char *string);

/* JSON and CSV */

/* A JSON string of any bytes: those that are not UTF-8 become the four characters \xNN. */
json_t *table_json_string(const char *string);
json_t *table_json_strings(const char *const *strings, size_t count);

/* An object of the cells that are present, under their columns' keys. */
json_t *table_json_row(const table *result, const table_cell *cells);

/* Prints one object: the fields of `head`, which may be NULL, and then the rows under `key`.
 * Releases `head`. */
void table_print_json(const table *result, json_t *head, const char *key, FILE *out);

/* A line of keys, and then the rows. Text that a spreadsheet would run starts with a quote mark. */
void table_print_csv(const table *result, FILE *out);

/* The parts of those two, for output that is too large or too nested for one table. The head ends
 * with the bracket that opens the list, a separator comes before each row, and the tail closes all.
 * Without `cells`, the CSV row holds the keys. */
void table_print_json_head(json_t *head, const char *key, FILE *out);
void table_print_json_separator(size_t rows_before, FILE *out);
void table_print_json_tail(size_t rows_before, FILE *out);
void table_print_json_row(const table *result, const table_cell *cells, FILE *out);
void table_print_csv_row(const table *result, const table_cell *cells, FILE *out);

/* A JSON row without its braces, and any value, which this releases. */
void table_print_json_fields(const table *result, const table_cell *cells, FILE *out);
void table_print_json_value(json_t *value, FILE *out);
