/* Lays a memory profile out as a table, for people or for programs. docs/reference/json.md
 * explains each field. */
#pragma once

#include "analysis/memory/memory_profile.h"
#include "output/table.h"

/* Fills an empty table with the first `limit` rows. The table points into `result`. */
void report_table_fill(table *out, const memory_profile *result, bool for_text, size_t limit);

/* The totals, under the same keys as a row's counts. */
json_t *report_table_totals(const memory_profile *result);

/* A variable's or field's name, with the function that it is local to. */
const char *report_table_label(arena *memory, const variables_variable *variable, const char *name);
