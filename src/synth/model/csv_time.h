/* Parses clock times and dates in the time column of a CSV. */
#pragma once

#include <stdbool.h>

typedef enum {
    TIME_UNKNOWN,
    TIME_NUMBER, /* Never given here. */
    TIME_CLOCK,  /* 1:02:03.5, 1:02:03 PM, 02:03.5; not 02:03, which may be hours or minutes. */
    TIME_DATE,   /* 2024-03-01T01:02:03.5, 01.03.2024 01:02, 3/1/2024 1:02 PM */
    TIME_ZONED,  /* The same with Z, UTC or an offset. */
} time_form;

/* Gives seconds since some start that all times of that form share. `is_day_first` settles
 * 3/1/2024. */
time_form csv_time_read(const char *cell, bool is_day_first, long double *seconds);
