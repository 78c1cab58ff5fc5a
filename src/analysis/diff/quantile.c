#include "analysis/diff/quantile.h"

#include <math.h>

#include "base/macros.h"

enum {
    HALVINGS = 40,    /* They leave twelve digits. */
    MOST_FREEDOM = 60 /* Bounds the series. More would narrow a 95% interval by 2% at most. */
};

double quantile_normal(double risk)
{
    double low = 0, high = 10;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > risk ? &low : &high) = middle;
    }
    return high;
}

/* The probability that |t| < sqrt(freedom) * tan(angle), which for whole degrees of freedom is a
 * finite series in the angle's cosine. */
static double student_within(double angle, unsigned freedom)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double quantile_student(double risk, unsigned freedom)
{
    freedom = MIN(freedom, MOST_FREEDOM);
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(1 - student_within(middle, freedom) > risk ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(high);
}
