/* Non-negative least squares for small problems, by Lawson and Hanson's active set. */
#pragma once

enum { LEAST_SQUARES_MAX = 26 };

typedef struct {
    unsigned rows, columns;
    double matrix[LEAST_SQUARES_MAX][LEAST_SQUARES_MAX]; /* By column, and then by row. */
    double wanted[LEAST_SQUARES_MAX];
} least_squares;

/* The x >= 0 that brings matrix * x nearest to `wanted`. */
void least_squares_solve(const least_squares *problem, double x[LEAST_SQUARES_MAX]);
