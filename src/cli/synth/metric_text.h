/* A metric's value in a table of text, where each row has a unit of its own. */
#pragma once

#include "output/table.h"
#include "synth/metrics.h"

/* Padded on the left to 9 columns, as its heading should be. Absent for NAN. */
table_cell metric_text_cell(arena *memory, metric_id id, double value);
