/* Prints the steps of a hot path, with their shares and whatever else the front end measured. */
#pragma once

#include "cli/paths/path_table.h"

/* In text. Of a path with more than `limit` steps, it shows the heaviest, in their order. */
void step_table_print(const path_report *report, size_t index, uint32_t limit);

/* The fields "step_costs" and "callers" of a row of JSON, each after a comma, if they are known. */
void step_table_print_json(const path_report *report, size_t index, uint32_t part);
