/* Splits text into rows of cells, as RFC 4180 does but with any separator. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

enum { CSV_MAX_COLUMNS = 16384 }; /* As in a spreadsheet. */

/* A zeroed row is ready, and can be read into again. */
typedef struct {
    const char *start, *next; /* In the text. */
    ARRAY(char) bytes;
    ARRAY(size_t) offsets; /* Of each cell in `bytes`. */
} csv_row;

/* Reads the row at `start`. A space as the separator stands for any run of blanks. Gives NULL, or
 * what is wrong and the remedy. */
const char *csv_row_read(csv_row *row, const char *start, char separator);

/* Without its quotes and the blanks around it; "" past the last. */
const char *csv_row_cell(const csv_row *row, size_t column);

/* How many cells there are, up to the last that is not empty. */
size_t csv_row_width(const csv_row *row);

void csv_row_free(csv_row *row);
