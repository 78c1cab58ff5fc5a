/* Sets how far each row of a comparison could move by chance. */
#pragma once

#include "analysis/diff/diff.h"

/* Fills in `margin` and `significant`, given the costs and variances. */
void noise_judge(diff *result, const diff_side *old, const diff_side *new, double drift);
