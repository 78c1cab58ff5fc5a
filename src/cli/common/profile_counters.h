/* The columns of a profile's hardware counters: their ratios, and then their counts. */
#pragma once

#include "analysis/profile/profile.h"
#include "output/table.h"

void profile_counters_add_columns(table *out, const recording *run);

/* For a row that has counters. `cells` starts at the first of those columns. */
void profile_counters_fill(const recording *run, const profile_row *row, table_cell *cells);
