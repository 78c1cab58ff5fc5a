/* Puts a metric's value in a table whose rows each have a unit of their own. */
#pragma once

#include "output/table.h"
#include "synth/metrics.h"

/* Adds a column for JSON and CSV, and one for text. NAN is absent. */
void metric_text_put(table *rows, const char *key, const char *heading, metric_id id, double value);
