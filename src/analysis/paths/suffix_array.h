/* Sorts the suffixes of a text of 32-bit symbols in linear time, by induced sorting (SA-IS). */
#pragma once

#include <stdint.h>

#include "base/stage_progress.h"

/* Fills `suffixes` with their starts, in order. A suffix comes before those that it begins. Every
 * symbol is below `alphabet`, and `length` is below 2^31. */
void suffix_array_sort(const uint32_t *text, uint32_t length, uint32_t alphabet, uint32_t *suffixes,
                       stage_progress progress);
