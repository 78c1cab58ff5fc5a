/* Numbers as spreadsheets of any country write them: 1,234.5 or 1.234,5 or 1 234,5 or 1'234.5. */
#pragma once

#include <stdbool.h>

typedef enum { DECIMAL_POINT = 1, DECIMAL_COMMA = 2, DECIMAL_EITHER = 3 } decimal_marks;

/* The decimal marks under which the cell starts with a number; 0 if neither. */
decimal_marks csv_number_marks(const char *cell);

/* Reads a number with the given decimal mark. Returns the rest of the cell, or NULL. A long double
 * keeps the nanoseconds of a time since 1970. */
const char *csv_number_read(const char *cell, decimal_marks mark, long double *value);
