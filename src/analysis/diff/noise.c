/* Noise has two parts. Sampling error follows from the samples. Drift is the machine's own change
 * of speed, which on shared hardware is much the larger, and which two runs show only indirectly.
 * Here it is the logarithm of a ratio of costs. The factors are empirical: docs/internals/noise.md
 * explains them, and 'scripts/bench diff' measures what they give. */
#include "analysis/diff/noise.h"

#include <math.h>

#include "base/macros.h"

static const double false_alarms = 0.05;

/* Even the steadiest code moves this much. */
static const double least_drift = 0.06;

/* Up to the first breadth a program is a few tight loops, and from the second it is ordinary code.
 * The loops follow the machine's pace in part, and ordinary code in full. */
static const double tight_breadth = 32, ordinary_breadth = 72;
static const double tight_response = 0.3;
static const double pace_bias = 0.12, drift_without_pace = 0.7;

/* A row drifts at most this many times as far as the rest of the run, if that is large enough. */
static const double drift_per_rest = 8, least_rest_share = 0.1;

/* A burst of contention can cover all of a brief row, so drift grows as its share shrinks. */
static const double brevity_exponent = 0.4, least_share = 0.001;

/* The number of standard errors that chance exceeds, either way, with this probability. */
static double errors_for(double probability)
{
    double low = 0, high = 10;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / M_SQRT2) > probability ? &low : &high) = middle;
    }
    return high;
}

typedef struct {
    const diff_row *total;
    double absent_variance; /* Of one more sample in each run. */
    double errors;          /* That a change must exceed, given the number of rows. */
    double fixed_drift;     /* A part of the cost, or NAN to judge it from what follows. */
    double pace_change, pace_error;
    double ordinary; /* From 0 for tight loops to 1. */
} judge;

/* Ordinary code gets all that the pace could explain, and tight loops what it surely does. */
static double drift_by_pace(const judge *court, const diff_row *row)
{
    double slower = row->new > row->old ? court->pace_change : -court->pace_change;
    if (isnan(slower))
        return court->ordinary * drift_without_pace;
    double ordinary = MAX(slower, 0) + 2 * court->pace_error;
    double tight = tight_response * MAX(slower - court->pace_error, 0);
    return court->ordinary * ordinary + (1 - court->ordinary) * tight;
}

/* If the rest of the run held still, the machine did. Ordinary code has to prove it. */
static double drift_by_rest(const judge *court, const diff_row *rest)
{
    if (rest->old <= least_rest_share * court->total->old ||
        rest->new <= least_rest_share * court->total->new)
        return INFINITY;
    double error = sqrt(rest->variance / (rest->old * rest->new));
    double change = fabs(log(rest->new / rest->old));
    return drift_per_rest * MAX(change - 2 * error, court->ordinary * error / 2);
}

/* As a part of the smaller cost. */
static double drift_of(const judge *court, const diff_row *row, const diff_row *rest)
{
    if (row->old <= 0 || row->new <= 0)
        return 0;
    double share = MIN(row->old / court->total->old, row->new / court->total->new);
    double drift = MIN(drift_by_pace(court, row), drift_by_rest(court, rest));
    return expm1(drift) / pow(MAX(share, least_share), brevity_exponent);
}

static void judge_row(const judge *court, diff_row *row, const diff_row *rest)
{
    bool is_fixed = !isnan(court->fixed_drift);
    double smaller = MIN(row->old, row->new);
    double sampling = court->errors * sqrt(row->variance + court->absent_variance);
    double drift = is_fixed ? court->fixed_drift : drift_of(court, row, rest);
    row->margin = MAX(hypot(sampling, drift * smaller), is_fixed ? 0 : least_drift * smaller);
    row->significant = fabs(row->new - row->old) > row->margin;
}

static void leave_out(diff_row *rest, const diff_row *row)
{
    rest->old -= row->old;
    rest->new -= row->new;
    rest->variance += row->variance;
}

/* Bonferroni's correction. Rows too small to be significant at any level need none. */
static double errors_needed(const diff *result, double absent_variance)
{
    double tests = 1, uncorrected = errors_for(false_alarms);
    array_each(row, &result->rows)
        tests += row->old + row->new > uncorrected *sqrt(row->variance + absent_variance);
    return errors_for(false_alarms / tests);
}

void noise_judge(diff *result, const diff_side *old, const diff_side *new, double drift)
{
    double breadth = (double)MAX(old->breadth, new->breadth);
    judge court = {
        .total = &result->total,
        .absent_variance = pow(old->sample_cost, 2) + pow(new->sample_cost, 2),
        .fixed_drift = isnan(drift) && !old->drifts ? 0 : drift,
        .pace_change = new->pace.value - old->pace.value,
        .pace_error = sqrt(old->pace.variance + new->pace.variance + pace_bias *pace_bias),
        .ordinary = MIN(MAX(breadth - tight_breadth, 0) / (ordinary_breadth - tight_breadth), 1),
    };
    court.errors = errors_needed(result, court.absent_variance);

    diff_row unchanged = result->total;
    array_each(row, &result->rows) {
        diff_row rest = result->total;
        leave_out(&rest, row);
        judge_row(&court, row, &rest);
        if (row->significant)
            leave_out(&unchanged, row);
    }
    court.absent_variance = 0; /* The total's own variance has it, where it is sampled. */
    judge_row(&court, &result->total, &unchanged);
}
