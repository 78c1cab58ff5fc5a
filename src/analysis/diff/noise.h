/* Gives each row of a comparison its interval. With several runs, noise is their spread. With one a
 * side, it is sampling error and the allowance for drift. */
#pragma once

#include "analysis/diff/diff.h"

typedef struct noise_model noise_model;

/* Also fills in `total`. */
noise_model *noise_new(const diff_side sides[SIDES], diff_method method, diff_row *total);
void noise_free(noise_model *noise);

/* Add all of one row's costs, and then finish it: that sets its numbers, and starts the next. */
void noise_add(noise_model *noise, unsigned side, size_t run, const diff_cost *cost);
void noise_finish_row(noise_model *noise, diff_row *row);
