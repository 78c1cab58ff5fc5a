/* The cells of a CSV of targets, as text: finds the header and the separator, and keeps the
 * columns that mean something. */
#pragma once

#include "synth/model/input_text.h"
#include "synth/model/quantity.h"

/* A field is a metric_id, or one of these. */
enum { FIELD_TIME = METRIC_COUNT, FIELD_THREADS, FIELD_CORE, FIELD_COUNT };

const char *csv_field_name(unsigned field);
quantity csv_field_quantity(unsigned field);

typedef struct {
    const char *start;              /* In the text. */
    const char *cells[FIELD_COUNT]; /* NULL where one is empty. */
} sheet_row;

typedef struct {
    input_text input;
    char separator;
    struct {
        bool is_present;
        size_t column;
        double unit; /* What its heading names, as in "rss (MB)"; or 0. */
    } fields[FIELD_COUNT];
    const char *header;
    const char *ignored; /* A sentence on the other columns, or NULL. */
    ARRAY(sheet_row) rows;
} csv_sheet;

/* Takes a zeroed sheet whose `input` is open. It has at least one row, if this succeeds. */
bool csv_sheet_read(csv_sheet *sheet);
void csv_sheet_free(csv_sheet *sheet);
