/* Draws how accesses and misses spread over the sets of the data cache, for the variables that have
 * the most. */
#pragma once

#include "analysis/memory/memory_profile.h"

/* `result` is by set. */
void set_picture_print(const memory_profile *result);
