/* Describes a what-if scenario in words. Names in the results come from the program, and are not
 * yet escaped. */
#pragma once

#include "analysis/memory/layout/scenario.h"

/* "split particles; pad the rows of grid" */
const char *layout_advice_summary(arena *memory, const scenario *plan);

/* What to change in the source: sentences, with newlines between them. */
const char *layout_advice_words(arena *memory, const scenario *plan);

/* The flags that replay it, quoted for a shell. */
const char *layout_advice_flags(arena *memory, const scenario *plan);
