/* Finds a function's frame by following its code, from where it is now to a return. That needs no
 * tables and no symbols. It takes a bounded time, whatever the code. Async-signal-safe. */
#pragma once

#include "capture/unwind/code_reader.h"
#include "capture/unwind/step.h"

/* Follows the code from `at` to a return, and gives the rule that undoes the frame. It holds up to
 * the address `*end`. Its kind is STEP_NEVER_RETURNS if no path returns, STEP_UNKNOWN if that or
 * the frame cannot be told, and STEP_IN_FULL if only follow_step() can take the step.
 * In code that `is_generated` by a JIT, nothing is assumed of where a computed jump leads. */
step_rule follow_to_return(code_reader *code, const stack_cursor *at, bool is_generated,
                           uint64_t *end);

/* Follows the code likewise, and recovers every register that the function restores. */
bool follow_step(code_reader *code, stack_cursor *at, bool is_generated);
