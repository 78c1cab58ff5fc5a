/* Which instructions of a process run inside a function: in its own code, inlined or not, or in
 * what it calls. It follows the stack with a reader of its own, in step with the caller's. */
#pragma once

#include "analysis/trace/trace.h"
#include "base/choices.h"

typedef struct function_filter function_filter;

/* The names of the functions that it meets are offered to `known`. */
function_filter *function_filter_new(const trace *whole, size_t process, symbols *names,
                                     const char *typed, near_choices *known);
void function_filter_free(function_filter *filter);

/* Call it once for each batch of the process. Gives, for each execution, a flag for each of its
 * instructions; valid until the next call. */
const bool *const *function_filter_next(function_filter *filter);

bool function_filter_has_matched(const function_filter *filter);
