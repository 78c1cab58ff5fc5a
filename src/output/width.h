/* Fits printable UTF-8 into so many columns of a terminal. */
#pragma once

#include "base/arena.h"

size_t width_of(const char *string);

/* Each gives the string itself if it fits, and otherwise marks what it leaves out. */
const char *width_shorten_name(arena *memory, const char *string, size_t width);
const char *width_cut_end(arena *memory, const char *string, size_t width);

/* How many bytes make the first line of a paragraph: up to the end of a clause if that fills half
 * of it, or else of a word. A word is never cut, however long. */
size_t width_first_line(const char *prose, size_t width);
