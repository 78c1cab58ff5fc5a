/* Prints an annotation, for people or for programs. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "output/table.h"

/* Which lines to show: those near a line that has `min_share` of the function's cost. */
typedef struct {
    double min_share;
    uint64_t context;
    uint64_t limit; /* Unless 0, show only this many of the costliest lines instead. */
} annotate_window;

/* Every run of lines that is left out becomes one row with their costs. */
void annotate_print_text(const annotation *result, const stack_costs *costs,
                         annotate_window window);

/* Adds the function's totals to `head`, and releases it. */
void annotate_print_json(const annotation *result, const stack_costs *costs, annotate_window window,
                         json_t *head);
