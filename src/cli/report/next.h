/* What to run after 'sect report'. */
#pragma once

#include "cli/common/input.h"

/* Prints nothing for a recording that has only sections. */
void report_print_next(const input *opened, const profile *result);
