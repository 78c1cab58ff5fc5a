#include "analysis/timeline/correlation.h"

#include <math.h>

#include "base/array.h"
#include "base/macros.h"

static const double rounding = 1e-12;

static int compare_pointed(const void *left, const void *right)
{
    double *const *a = left, *const *b = right;
    return COMPARE(**a, **b);
}

/* Replaces the values with their ranks, and gives whether they were all equal. */
static bool rank(double *values, size_t count)
{
    double **order = memory_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &values[i];
    qsort(order, count, sizeof *order, compare_pointed);
    size_t groups = 0;
    for (size_t start = 0, end = 0; start < count; start = end, groups++) {
        double value = *order[start];
        while (end < count && *order[end] - value <= rounding * fabs(value))
            end++;
        for (size_t i = start; i < end; i++)
            *order[i] = (double)(start + end) / 2;
    }
    free(order);
    return groups == 1;
}

/* Long doubles hold the square of any double. */
static double pearson(const double *first, const double *second, size_t count)
{
    long double sums[2] = {0}, squares[2] = {0}, products = 0;
    for (size_t i = 0; i < count; i++) {
        sums[0] += first[i];
        sums[1] += second[i];
    }
    for (size_t i = 0; i < count; i++) {
        long double a = first[i] - sums[0] / count, b = second[i] - sums[1] / count;
        squares[0] += a * a;
        squares[1] += b * b;
        products += a * b;
    }
    if (squares[0] == 0 || squares[1] == 0)
        return NAN;
    return fmax(-1, fmin(1, (double)(products / sqrtl(squares[0] * squares[1]))));
}

correlation correlation_of(const double *first, const double *second, size_t count)
{
    correlation result = {.pearson = NAN, .spearman = NAN};
    double *a = memory_allocate(count, 2 * sizeof *a), *b = a + count;
    for (size_t i = 0; i < count; i++) {
        a[result.points] = first[i];
        b[result.points] = second[i];
        result.points += isfinite(first[i]) && isfinite(second[i]);
    }
    if (result.points >= CORRELATION_MIN_POINTS) {
        double linear = pearson(a, b, result.points);
        result.is_constant[0] = rank(a, result.points);
        result.is_constant[1] = rank(b, result.points);
        if (!result.is_constant[0] && !result.is_constant[1]) {
            result.pearson = linear;
            result.spearman = pearson(a, b, result.points);
        }
    }
    free(a);
    return result;
}
