/* The line that ends a result in text. */
#pragma once

#include "cli/cache_flags.h"
#include "cli/trace_input.h"

/* Prints "Next: sect-mem COMMAND TRACE", then `flags` unless it is NULL, and then the flags that
 * chose the caches and the part of the trace, so that the next result is about the same misses. */
void next_step_print(const char *command, const char *flags, const trace_input *opened,
                     const cache_options *caches, const trace_options *chosen);
