/* Pearson's and Spearman's correlation of two sequences of numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { CORRELATION_MIN_POINTS = 3 };

/* Both coefficients are NAN with too few points, or where either side is constant. */
typedef struct {
    double pearson, spearman;
    size_t points; /* Where neither side is NAN. Only these are used. */
    bool is_constant[2];
} correlation;

/* Equal values share the mean of their ranks. Values that differ only by rounding are equal. */
correlation correlation_of(const double *first, const double *second, size_t count);
