/* Prints a table as CSV on stdout. Text that a spreadsheet would run as a formula gets an
 * apostrophe in front. */
#pragma once

#include "output/table.h"

/* A line of keys, and then the rows. */
void csv_print_table(const table *rows);

/* One line, for output too large to hold in the table. Without `cells`, it prints the keys. */
void csv_print_row(const table *rows, const table_cell *cells);
