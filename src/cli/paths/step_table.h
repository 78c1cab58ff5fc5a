/* Prints the steps of a hot path, with their shares and whatever else the front end measured. */
#pragma once

#include "cli/paths/path_table.h"

/* In text. Of a path with more than `limit` steps, it shows the heaviest, in their order. */
void step_table_print(const path_report *report, size_t index, uint32_t limit);

/* Prints "step_costs" and "callers" into the open object, if they are known. */
void step_table_print_json(json_printer *out, const path_report *report, size_t index,
                           uint32_t part);
