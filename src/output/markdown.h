/* Prints Markdown as GitHub and GitLab read it. Names from outside cannot become markup. */
#pragma once

#include "output/table.h"

/* A code span, in which nothing is a link or a mention either. */
const char *markdown_code(arena *memory, const char *string);

/* Prose, with every character that could be markup escaped. */
const char *markdown_text(arena *memory, const char *string);

/* The columns that text has, on stdout. The elastic ones hold names, and are set as code. */
void markdown_print_table(const table *rows);
