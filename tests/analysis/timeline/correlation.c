#include "analysis/timeline/correlation.h"

#include <criterion/criterion.h>
#include <math.h>

#include "support/random.h"

enum { COUNT = 60 };

/* By the differences of all pairs, which needs no means. */
static double pairwise_pearson(const double *a, const double *b)
{
    double products = 0, a_squares = 0, b_squares = 0;
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t j = 0; j < i; j++) {
            products += (a[i] - a[j]) * (b[i] - b[j]);
            a_squares += (a[i] - a[j]) * (a[i] - a[j]);
            b_squares += (b[i] - b[j]) * (b[i] - b[j]);
        }
    }
    return products / sqrt(a_squares * b_squares);
}

Test(correlation, agrees_with_brute_force_despite_ties)
{
    for (uint64_t seed = 0, state = 0; seed < 50; seed++) {
        double values[2][COUNT], ranks[2][COUNT] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            values[0][i] = (double)random_below(&state, 12) - 3;
            values[1][i] = pow(values[0][i] + (double)random_below(&state, seed + 1), 3);
        }
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < COUNT; i++)
                for (size_t j = 0; j < COUNT; j++)
                    ranks[side][i] += (values[side][j] < values[side][i]) +
                                      (values[side][j] == values[side][i]) / 2.0;
        correlation result = correlation_of(values[0], values[1], COUNT);
        cr_assert_float_eq(result.pearson, pairwise_pearson(values[0], values[1]), 1e-12);
        cr_assert_float_eq(result.spearman, pairwise_pearson(ranks[0], ranks[1]), 1e-12);
    }
}

Test(correlation, gaps_are_left_out)
{
    correlation result =
        correlation_of((double[]){1e300, NAN, 2e300, 3e300, 9}, (double[]){6, 100, 4, 2, NAN}, 5);
    cr_assert_eq(result.points, 3);
    cr_assert_float_eq(result.pearson, -1, 1e-12);
    cr_assert(isnan(correlation_of((double[]){1, 2}, (double[]){1, 2}, 2).pearson));
}

Test(correlation, a_constant_has_none_even_with_rounding)
{
    correlation result = correlation_of((double[]){1, 2, 3}, (double[]){0.3, 0.3, 0.1 + 0.2}, 3);
    cr_assert(isnan(result.pearson) && isnan(result.spearman));
    cr_assert(!result.is_constant[0] && result.is_constant[1]);
}
