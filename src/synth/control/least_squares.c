#include "synth/control/least_squares.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX = LEAST_SQUARES_MAX };

/* Bit N stands for column N. */
typedef uint32_t column_set;

static double dot(const double *a, const double *b, unsigned rows)
{
    double sum = 0;
    for (unsigned i = 0; i < rows; i++)
        sum += a[i] * b[i];
    return sum;
}

static void subtract(double *from, const double *column, double factor, unsigned rows)
{
    for (unsigned i = 0; i < rows; i++)
        from[i] -= factor * column[i];
}

/* Least squares of any sign over some columns, by modified Gram-Schmidt. A column that adds nothing
 * to those before it gets 0. */
static void solve_freely(const least_squares *problem, column_set used, double x[MAX])
{
    least_squares basis = *problem;
    double overlap[MAX][MAX] = {0};
    unsigned rows = problem->rows;
    memset(x, 0, MAX * sizeof *x);
    for (unsigned i = 0; i < problem->columns; i++) {
        double *column = basis.matrix[i], square = dot(column, column, rows);
        if (!(used >> i & 1) || square <= 1e-24 * dot(problem->matrix[i], problem->matrix[i], rows))
            continue;
        x[i] = dot(column, basis.wanted, rows) / square;
        subtract(basis.wanted, column, x[i], rows);
        for (unsigned later = i + 1; later < problem->columns; later++) {
            overlap[i][later] = dot(column, basis.matrix[later], rows) / square;
            subtract(basis.matrix[later], column, overlap[i][later], rows);
        }
    }
    for (unsigned i = problem->columns; i--;)
        x[i] -= dot(overlap[i], x, problem->columns);
}

/* The column outside `excluded` that would lower the error fastest, or -1. */
static int steepest_column(const least_squares *problem, column_set excluded, const double x[MAX])
{
    unsigned rows = problem->rows;
    double error[MAX];
    memcpy(error, problem->wanted, sizeof error);
    for (unsigned i = 0; i < problem->columns; i++)
        subtract(error, problem->matrix[i], x[i], rows);
    double steepest = 1e-13 * sqrt(dot(problem->wanted, problem->wanted, rows));
    int best = -1;
    for (unsigned i = 0; i < problem->columns; i++) {
        const double *column = problem->matrix[i];
        double slope = dot(column, error, rows) / sqrt(dot(column, column, rows));
        if (!(excluded >> i & 1) && slope > steepest) {
            steepest = slope;
            best = (int)i;
        }
    }
    return best;
}

/* Moves x towards `goal` until one of its parts reaches 0, and drops that. True if it arrived. */
static bool approach(double x[MAX], const double goal[MAX], column_set *used)
{
    double step = 1;
    int blocking = -1;
    for (int i = 0; i < MAX; i++)
        if (goal[i] < 0 && x[i] / (x[i] - goal[i]) < step) {
            step = x[i] / (x[i] - goal[i]);
            blocking = i;
        }
    for (int i = 0; i < MAX; i++) {
        x[i] = i == blocking ? 0 : fmax(x[i] + step * (goal[i] - x[i]), 0);
        if (x[i] == 0)
            *used &= ~(1U << i);
    }
    return blocking < 0;
}

void least_squares_solve(const least_squares *problem, double x[LEAST_SQUARES_MAX])
{
    /* `useless` holds the columns whose apparent gain was only rounding error. */
    column_set used = 0, useless = 0;
    memset(x, 0, MAX * sizeof *x);
    for (unsigned pass = 0; pass < MAX * MAX; pass++) {
        int column = steepest_column(problem, used | useless, x);
        if (column < 0)
            return;
        double goal[MAX];
        solve_freely(problem, used | 1U << column, goal);
        if (goal[column] <= 0) {
            useless |= 1U << column;
            continue;
        }
        used |= 1U << column;
        useless = 0;
        while (!approach(x, goal, &used))
            solve_freely(problem, used, goal);
    }
}
