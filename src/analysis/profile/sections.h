/* What sections_recount.c and sections_merge.c share. Each makes the rows of the view of sections:
 * one from samples, and the other from the trees of a --sections-only recording. */
#pragma once

#include "analysis/profile/builder.h"

enum { NAMED_FUNCTIONS = 4 };

/* Adds a name to a list of at most NAMED_FUNCTIONS, as its `position`th. */
const char *sections_list_with(arena *memory, const char *list, size_t position, const char *name);

/* Adds a row with the leaf's place and no cost. A leaf of size 0 holds the hits that found no root.
 */
profile_row *sections_add_row(builder *build, const section *leaf, const char *functions);

void sections_recount(builder *build);
void sections_merge(builder *build);
