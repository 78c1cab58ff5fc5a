#include "synth/control/least_squares.h"

#include <criterion/criterion.h>
#include <math.h>

#include "support/random.h"

static double uniform(uint64_t *seed)
{
    return (double)random_below(seed, 2001) / 1000 - 1;
}

static least_squares random_problem(uint64_t *seed)
{
    least_squares problem = {.rows = 1 + random_below(seed, 17),
                             .columns = 1 + random_below(seed, 16)};
    for (unsigned row = 0; row < problem.rows; row++) {
        problem.wanted[row] = uniform(seed);
        for (unsigned column = 0; column < problem.columns; column++)
            problem.matrix[column][row] = column % 5 == 4   ? 2 * problem.matrix[column - 1][row]
                                          : column % 7 == 6 ? 0
                                                            : uniform(seed);
    }
    return problem;
}

/* The problem is convex, so these conditions hold at its best points and nowhere else. */
Test(least_squares, no_allowed_move_lowers_the_error)
{
    for (uint64_t trial = 0, seed = 1; trial < 2000; trial++) {
        least_squares problem = random_problem(&seed);
        double x[LEAST_SQUARES_MAX];
        least_squares_solve(&problem, x);
        for (unsigned column = 0; column < problem.columns; column++) {
            double slope = 0;
            for (unsigned row = 0; row < problem.rows; row++) {
                double error = problem.wanted[row];
                for (unsigned other = 0; other < problem.columns; other++)
                    error -= problem.matrix[other][row] * x[other];
                slope += error * problem.matrix[column][row];
            }
            if (x[column] < 0 || (x[column] > 0 ? fabs(slope) : slope) > 1e-7)
                cr_assert_fail("trial %d: x is %g, with a slope of %g", (int)trial, x[column],
                               slope);
        }
    }
}

Test(least_squares, what_would_be_negative_is_zero)
{
    least_squares problem = {2, 2, {{1, 0}, {1, 1}}, {1, 3}};
    double x[LEAST_SQUARES_MAX];
    least_squares_solve(&problem, x);
    cr_assert_eq(x[0], 0);
    cr_assert_float_eq(x[1], 2, 1e-12);
}
