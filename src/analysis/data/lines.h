/* Adds to an annotation which data the time of each of its lines went to. */
#pragma once

#include "analysis/annotate/annotation.h"
#include "analysis/profile/selection.h"

/* Sets `data` in the lines. It does nothing unless `chosen` is of CPU time that was recorded with
 * --data. `directory` is the recording's. */
void data_lines_add(annotation *result, const annotation_query *query, code_names *names,
                    const selection *chosen, const char *directory);
