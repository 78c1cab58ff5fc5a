/* The user's own hottest lines, which lead the summary and the text report where libraries hold
 * most of the time. */
#pragma once

#include "cli/common/input.h"
#include "cli/common/profile_table.h"

/* A zeroed one is empty and ready. */
typedef struct {
    code_names names;
    profile lines;
    bool leads;
} own_lines;

/* Sets `leads`, given the profile of functions or lines that `filter` gave. Only then does it read
 * debug information, and only that of the user's modules. */
void own_lines_find(own_lines *own, input *opened, const lookup_options *lookup,
                    const profile *whole, const profile_filter *filter);
/* The same, wherever most of the cost is. */
void own_lines_build(own_lines *own, input *opened, const lookup_options *lookup,
                     const profile *whole, const profile_filter *filter);
void own_lines_free(own_lines *own);

/* The costliest row that is the user's, if they lead; or NULL. */
const profile_row *own_lines_first(const own_lines *own);

/* How many of the first rows are large enough to print: from 1 up to `limit`. */
size_t own_lines_worth_showing(const profile *lines, size_t limit);

/* For those that lead: a sentence, and the table. */
void own_lines_print(const own_lines *own, size_t limit, printer to);
