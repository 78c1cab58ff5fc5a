/* Lays a profile out as a table, for people or for programs. */
#pragma once

#include "cli/common/profile_fields.h"
#include "output/print.h"

typedef enum {
    LAYOUT_DATA,  /* Every field, for JSON and CSV. */
    LAYOUT_TEXT,  /* What is worth reading. */
    LAYOUT_BRIEF, /* The few columns of the summary at exit. */
    LAYOUT_WALLS, /* The second table of a job's phases. */
} profile_layout;

/* Fills an empty table with at most `limit` rows. The table points into `result`. */
void profile_table_fill(table *out, const profile *result, profile_layout layout, size_t limit);

/* The same, printed as text, with a last line for the rows that were left out. */
void profile_table_print(const profile *result, profile_layout layout, size_t limit, printer to);
