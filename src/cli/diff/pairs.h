/* sect diff --run: records two commands in pairs, until there is an answer or time is up. */
#pragma once

#include "cli/diff/diff.h"

/* Runs `job->commands`, prints the comparison, and gives the exit status. */
int pairs_compare(comparison *job);
