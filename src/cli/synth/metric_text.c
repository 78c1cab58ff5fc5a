#include "cli/synth/metric_text.h"

#include <math.h>

table_cell metric_text_cell(arena *memory, metric_id id, double value)
{
    column_type type = id == METRIC_RSS      ? COLUMN_BYTES
                       : id == METRIC_FAULTS ? COLUMN_AMOUNT
                                             : COLUMN_RATIO;
    if (isnan(value))
        return cell_text(NULL);
    return cell_text(
        arena_format(memory, "%9s", table_format_cell(memory, type, cell_number(value))));
}
