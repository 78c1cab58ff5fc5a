#include "cli/synth/metric_text.h"

#include <math.h>

void metric_text_put(table *rows, const char *key, const char *heading, metric_id id, double value)
{
    arena *memory = &rows->memory;
    column_type type = metric_is_bytes(id)                            ? COLUMN_BYTES
                       : id >= METRIC_FAULTS && id < METRIC_FILE_WAIT ? COLUMN_AMOUNT
                                                                      : COLUMN_RATIO;
    const char *padded = arena_format(memory, "%9s", table_format_number(memory, type, value));
    table_put_number(rows, key, NULL, COLUMN_RATIO, value);
    table_put_text(rows, NULL, arena_format(memory, "%9s", heading), 0,
                   isnan(value) ? NULL : padded);
}
