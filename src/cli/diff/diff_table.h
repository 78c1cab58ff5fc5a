/* Lays a comparison out as a table. */
#pragma once

#include "analysis/diff/diff.h"
#include "output/table.h"

typedef struct {
    const char *heading; /* Of the names: "Function". */
    bool is_time;        /* Costs are nanoseconds, and otherwise counts. */
    bool is_exact;       /* There is no noise, and text leaves out the rows that are equal. */
    double fail_above;   /* Or NAN. */
    size_t limit;
} diff_layout;

/* The total comes first. */
void diff_print_text(const diff *result, const diff_layout *layout);

/* Adds the total's fields to `head`, and releases it. */
void diff_print_json(const diff *result, const diff_layout *layout, json_t *head);

void diff_print_csv(const diff *result, const diff_layout *layout);

/* Says on stderr which rows fail the gate, and gives whether any does. */
bool diff_print_failure(const diff *result, const diff_layout *layout);
