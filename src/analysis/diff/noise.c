#include "analysis/diff/noise.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/quantile.h"
#include "base/macros.h"

struct noise_model {
    const diff_side *sides;
    diff_method method;
    double both_totals;         /* The old mean and the new, added. */
    double one_sample_variance; /* What one more sample in every run would add to a change's. */

    /* Of the row that is being added up: */
    double *costs[SIDES];              /* In each run. */
    double variance, assumed_variance; /* Of the change. */
};

/* The variance of a change of means, as estimated from the runs. */
typedef struct {
    double variance;
    unsigned freedom; /* Its degrees of freedom; 0 with one run a side. */
} spread;

static double mean_of(const noise_model *noise, unsigned side)
{
    double sum = 0;
    for (size_t run = 0; run < noise->sides[side].count; run++)
        sum += noise->costs[side][run];
    return sum / (double)noise->sides[side].count;
}

/* When the machine is slow for a whole pair, the change in that pair is larger in proportion. That
 * is no noise in the ratio, so each pair is compared with the mean change at its own scale. */
static spread spread_of_pairs(const noise_model *noise, double change)
{
    size_t pairs = noise->sides[OLD].count;
    double squares = 0;
    for (size_t i = 0; i < pairs && noise->both_totals > 0; i++) {
        double totals =
            noise->sides[OLD].items[i].total.cost + noise->sides[NEW].items[i].total.cost;
        double expected = change * totals / noise->both_totals;
        squares += pow(noise->costs[NEW][i] - noise->costs[OLD][i] - expected, 2);
    }
    return (spread){squares / (double)(pairs * (pairs - 1)), (unsigned)pairs - 1};
}

static double squared_deviations(const noise_model *noise, unsigned side)
{
    double mean = mean_of(noise, side), squares = 0;
    for (size_t run = 0; run < noise->sides[side].count; run++)
        squares += pow(noise->costs[side][run] - mean, 2);
    return squares;
}

/* Welch's estimate. A side with one run is taken to vary as the other does. */
static spread spread_of_sides(const noise_model *noise)
{
    double olds = (double)noise->sides[OLD].count, news = (double)noise->sides[NEW].count;
    double old = squared_deviations(noise, OLD), new = squared_deviations(noise, NEW);
    double pooled_freedom = olds + news - 2;
    if (olds == 1 || news == 1 || old + new == 0)
        return (spread){(old + new) / pooled_freedom * (1 / olds + 1 / news),
                        (unsigned)pooled_freedom};
    old = old / (olds * (olds - 1));
    new = new / (news * (news - 1));
    double freedom = pow(old + new, 2) / (pow(old, 2) / (olds - 1) + pow(new, 2) / (news - 1));
    return (spread){old + new, (unsigned)MAX(freedom, MIN(olds, news) - 1)};
}

/* A few runs may agree by luck, so their spread never counts as less than sampling error. */
static double chance_of(const noise_model *noise, spread seen, double risk)
{
    double known = noise->variance + (seen.freedom ? 0 : noise->assumed_variance);
    double chance = quantile_normal(risk) * sqrt(known);
    if (seen.freedom)
        chance = MAX(chance, quantile_student(risk, seen.freedom) * sqrt(seen.variance));
    return chance;
}

/* The rows share the risk in proportion to their costs, as in a weighted Bonferroni correction. So
 * hundreds of tiny rows do not hide a change in a large one. */
static void finish(noise_model *noise, diff_row *row)
{
    row->old = mean_of(noise, OLD);
    row->new = mean_of(noise, NEW);
    double change = row->new - row->old, risk = noise->method.risk;
    spread seen = {0};
    if (noise->sides[OLD].count + noise->sides[NEW].count > SIDES)
        seen = noise->method.is_paired ? spread_of_pairs(noise, change) : spread_of_sides(noise);
    double chance = chance_of(noise, seen, risk);
    /* At the speed that the machine had for the old runs, the new cost may be this much off. */
    double drift_up = row->new * noise->method.drift;
    double drift_down = drift_up / (1 + noise->method.drift);
    double share = noise->both_totals > 0 ? MIN((row->old + row->new) / noise->both_totals, 1) : 1;
    /* No cost falls below 0. A plain minus sign would make 0 into -0, which is printed. */
    row->low = MAX(change - hypot(chance, drift_down), 0 - row->old);
    row->high = change + hypot(chance, drift_up);
    row->margin = hypot(chance_of(noise, seen, risk * share), change > 0 ? drift_down : drift_up);
    row->significant = fabs(change) > row->margin;

    for (unsigned side = 0; side < SIDES; side++)
        memset(noise->costs[side], 0, noise->sides[side].count * sizeof(double));
    noise->variance = noise->assumed_variance = 0;
}

void noise_add(noise_model *noise, unsigned side, size_t run, const diff_cost *cost)
{
    double weight = pow((double)noise->sides[side].count, -2);
    noise->costs[side][run] += cost->cost;
    noise->variance += weight * cost->variance;
    noise->assumed_variance += weight * cost->assumed_variance;
}

void noise_finish_row(noise_model *noise, diff_row *row)
{
    noise->variance += noise->one_sample_variance;
    finish(noise, row);
}

noise_model *noise_new(const diff_side sides[SIDES], diff_method method, diff_row *total)
{
    noise_model *noise = memory_allocate(1, sizeof *noise);
    *noise = (noise_model){.sides = sides, .method = method};
    for (unsigned side = 0; side < SIDES; side++) {
        size_t count = sides[side].count;
        noise->costs[side] = memory_allocate(count, sizeof(double));
        for (size_t run = 0; run < count; run++) {
            noise_add(noise, side, run, &sides[side].items[run].total);
            noise->one_sample_variance +=
                pow(sides[side].items[run].sample_cost / (double)count, 2);
        }
    }
    noise->both_totals = mean_of(noise, OLD) + mean_of(noise, NEW);
    finish(noise, total);
    return noise;
}

void noise_free(noise_model *noise)
{
    for (unsigned side = 0; side < SIDES; side++)
        free(noise->costs[side]);
    free(noise);
}
