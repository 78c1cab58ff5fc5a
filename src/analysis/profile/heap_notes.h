/* What a reader of one of the heap's costs should know: when the peak was, how much is mappings,
 * and who makes short-lived allocations. */
#pragma once

#include "analysis/profile/builder.h"

/* Does nothing for other costs. */
void heap_notes_add(builder *build);
