/* What to run after 'sect report'. */
#pragma once

#include "cli/common/own_lines.h"

/* Prints nothing for a recording that has only sections. */
void report_print_next(input *opened, const profile *result, const own_lines *own);
