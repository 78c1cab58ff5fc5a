/* A command fills a table, and output/print.h, output/json.h or output/csv.h prints it.
 * Cells may hold any bytes: in every output they stay text. A zeroed table is empty and ready. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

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
    COLUMN_NUMERAL, /* A number that the caller has formatted, for CSV. */
} column_type;

/* How text shows a column. These can be or-ed with each other, and with a type. */
enum {
    COLUMN_ELASTIC = 1 << 8, /* Its text may lose its middle, so that lines fit the terminal. */
    COLUMN_DIM = 1 << 9,
    COLUMN_HEAT = 1 << 10,  /* Large shares stand out. */
    COLUMN_SPARE = 1 << 11, /* Left out when it would crowd the last column on a terminal. */
    COLUMN_PROSE = 1 << 12, /* With COLUMN_ELASTIC: it is no name, and loses its end instead. */
    COLUMN_ASIDE =
        1 << 13, /* With COLUMN_ELASTIC: it is last, but matters no more than the rest. */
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
    bool approximate;    /* Text shows a '~' before it. */
    bool is_lower_bound; /* Text shows a '≥' before it. */
    bool is_margin;      /* Text shows a '±' before it. */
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
    ARRAY(table_cell) draft; /* The row that table_put() is filling. */
    size_t left_out;         /* Rows beyond a limit. */
    arena memory;            /* Also for strings that the caller makes for cells. */
} table;

/* Absent when given NULL. */
table_cell cell_text(const char *string);
/* Absent when given NAN or an infinity. */
table_cell cell_number(double number);
/* Absent unless `condition` holds, and then `number` is not evaluated. */
#define cell_if(condition, number) ((condition) ? cell_number((double)(number)) : (table_cell){0})
table_cell cell_count(uint64_t count);
table_cell cell_flag(bool flag);
table_cell cell_address(uint64_t address);
/* The table releases the value. */
table_cell cell_json(json_t *value);

/* Adds the next cell of a row, and gives its address. The first row also declares the columns, so
 * every row must put the same ones in the same order. `kind` is a type, or-ed with any styles. */
table_cell *table_put(table *rows, const char *key, const char *heading, unsigned kind,
                      table_cell cell);
#define table_put_number(rows, key, heading, kind, number)                                         \
    table_put(rows, key, heading, kind, cell_number((double)(number)))
#define table_put_text(rows, key, heading, style, string)                                          \
    table_put(rows, key, heading, COLUMN_TEXT | (style), cell_text(string))

/* Ends that row, and gives its cells. */
table_cell *table_end_row(table *rows);

/* For a table whose columns are chosen from a larger list: declares them ahead of the rows. */
void table_add_columns(table *rows, const table_column *columns, size_t count);

/* Adds a row to such a table, and gives its cells to fill in, all absent. */
table_cell *table_add_row(table *rows);

/* Drops the rows beyond `limit`, and counts them in `left_out`. */
void table_keep(table *rows, size_t limit);

/* Drops every row and keeps the columns. After a blank row, that leaves the keys of an empty CSV.
 */
void table_clear(table *rows);

void table_free(table *rows);

/* A cell as text shows it. */
const char *table_format_cell(arena *memory, column_type type, table_cell cell);

const char *table_format_number(arena *memory, column_type type, double number);

/* "1,234,567" */
const char *table_count_text(arena *memory, uint64_t count);

/* "1 thread", "1,200 threads" */
const char *table_counted(arena *memory, uint64_t count, const char *noun);

/* A bar one character wide, for a share from 0 to 1. Only 0 is blank. */
const char *table_bar(double share);

/* A copy of a name from outside that cannot act on a terminal. */
const char *table_printable(arena *memory, const char *string);

/* A JSON string of any bytes: those that are not UTF-8 become the four characters \xNN. */
json_t *table_json_string(const char *string);
json_t *table_json_strings(const char *const *strings, size_t count);

/* A cell as JSON has it, and the flags with which JSON and CSV print that. Twelve digits hold a
 * quarter of an hour to the nanosecond, and hide the rounding of sums. */
json_t *table_json_cell(column_type type, table_cell cell);
#define TABLE_JSON_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12))
