/* Prints a comparison as text, Markdown, JSON or CSV, and gives the exit status. */
#pragma once

#include "cli/diff/diff.h"

int diff_print_comparison(comparison *job);

/* For when --run has nothing to compare. With a gate that is the verdict "inconclusive". */
int diff_print_no_comparison(const comparison *job, const char *reason);
