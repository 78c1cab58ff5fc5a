/* A recording whose stacks keep only the frames that some rules show. It has the same samples, and
 * its frames and locations have the same numbers, so any reader works on it unchanged, for any
 * cost. A sample's cost then falls on its innermost frame that is shown. */
#pragma once

#include "analysis/profile/own_code.h"

/* Makes `names` those of the trimmed stacks, until code_names_close(). They should have
 * SYMBOLS_LINES. Rules that hide nothing change nothing. */
void trimmed_stacks_apply(code_names *names, const frame_rules *rules);

/* Gives `names` the whole stacks again. */
void trimmed_stacks_undo(code_names *names);

/* The names of the whole stacks, by which filters choose samples. */
code_names *trimmed_stacks_whole(code_names *names);

/* Takes in what a recording that is still being written has gained, once the whole stacks' names
 * have room for it. */
void trimmed_stacks_update(code_names *names);

/* The bare name of the hidden function that a stack's innermost shown frame called, or of its own
 * innermost function if it shows none; NULL if it ends in a shown frame. Equal names are equal
 * pointers. */
const char *trimmed_stacks_call(const code_names *names, uint32_t stack);

/* A note that says what was taken as own code; NULL unless the rules ask for that. */
const char *trimmed_stacks_describe(const code_names *names, arena *memory);

/* The first pattern of the rules that matches nothing in the recording, or NULL. */
const char *trimmed_stacks_idle_pattern(const code_names *names);
