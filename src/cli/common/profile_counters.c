#include "cli/common/profile_counters.h"

#include <math.h>

/* Text shows an event's count only where no ratio stands for it. */
static bool is_in_a_ratio(const counter_layout *layout, int event)
{
    for (unsigned i = 0; i < COUNTER_RATIOS; i++)
        if (counter_layout_has(layout, i) &&
            (layout->numerators[i] == event || layout->denominators[i] == event))
            return true;
    return false;
}

void profile_counters_add_columns(table *out, const recording *run)
{
    counter_layout layout = counter_layout_of(run);
    for (unsigned i = 0; i < COUNTER_RATIOS; i++) {
        const counter_ratio *ratio = &counter_ratios[i];
        array_push(&out->columns,
                   (table_column){ratio->key,
                                  counter_layout_prefers(&layout, i) ? ratio->heading : NULL,
                                  ratio->form == RATIO_SHARE ? COLUMN_SHARE : COLUMN_RATIO, 0});
    }
    for (size_t i = 0; i < run->counter_names.count; i++) {
        const char *name = table_printable(&out->memory, run->counter_names.items[i]);
        array_push(&out->columns, (table_column){name, is_in_a_ratio(&layout, (int)i) ? NULL : name,
                                                 COLUMN_COUNT, 0});
    }
    array_push(&out->columns, (table_column){"scaled", NULL, COLUMN_FLAG, 0});
    array_push(&out->columns,
               (table_column){"counter_coverage", "Covered", COLUMN_SHARE, COLUMN_DIM});
}

void profile_counters_fill(const recording *run, const profile_row *row, table_cell *cells)
{
    const counter_sum *sum = row->counters;
    for (unsigned i = 0; i < COUNTER_RATIOS; i++, cells++) {
        *cells = cell_number(counter_sum_ratio(sum, i));
        cells->approximate = sum->scaled_ratios >> i & 1;
    }
    for (size_t i = 0; i < run->counter_names.count; i++, cells++) {
        *cells = cell_number(sum->present >> i & 1 ? sum->values[i] : NAN);
        cells->approximate = sum->scaled >> i & 1;
    }
    cells[0] = cell_flag(sum->scaled != 0);
    cells[1] = cell_number(row->counter_coverage);
}
