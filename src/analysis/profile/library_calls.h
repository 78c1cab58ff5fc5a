/* Tells which calls of hidden code a row's cost went to, where stacks were trimmed. */
#pragma once

#include "analysis/profile/builder.h"

/* `row_of_stack` has the row of each of the recording's frames, or RECORDING_NONE. */
void library_calls_add(builder *build, const uint32_t *row_of_stack);
