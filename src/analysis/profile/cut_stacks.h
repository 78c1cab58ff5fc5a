/* Tells how much of a profile has stacks that lack callers, because they were cut or have a gap,
 * and in which code that happened. Totals are then lower bounds. */
#pragma once

#include "analysis/profile/builder.h"

/* Less than this share of the total is within the error of sampling, and is not mentioned. */
#define NOTICEABLE_CUT_SHARE 0.01

/* Sets `incomplete` in the cost of each of the builder's stacks, before they are added up. */
void cut_stacks_mark(builder *build);

/* Sets the profile's `cut_note` and adds it to the notes, once the total is known. */
void cut_stacks_explain(builder *build);

/* Whether a noticeable cost may be missing from a row's total. */
bool cut_stacks_bound_total(const profile *result, const profile_row *row);
