#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/diff.h"
#include "analysis/diff/quantile.h"

static const diff_method exact = {.risk = DIFF_RISK};

static void add(diff_run *run, const char *name, const char *module, double cost, double variance)
{
    array_push(&run->rows,
               (diff_cost){.name = name, .module = module, .cost = cost, .variance = variance});
    run->total.cost += cost;
}

static void free_sides(diff_side sides[SIDES])
{
    for (unsigned side = 0; side < SIDES; side++) {
        array_each(run, &sides[side])
            array_free(&run->rows);
        array_free(&sides[side]);
    }
}

/* Frees the runs. */
static diff compare(diff_run old, diff_run new, diff_method method)
{
    diff_side sides[SIDES] = {0};
    array_push(&sides[OLD], old);
    array_push(&sides[NEW], new);
    diff result = diff_make(sides, method);
    free_sides(sides);
    return result;
}

static const diff_row *row_named(const diff *result, const char *name)
{
    array_each(row, &result->rows)
        if (strcmp(row->name, name) == 0)
            return row;
    cr_assert_fail("no row %s", name);
    return NULL;
}

static diff_verdict verdict_of(const diff *result, diff_gate gate)
{
    return diff_row_verdict(result, diff_worst_row(result, gate), gate);
}

Test(diff, quantiles_are_those_of_printed_tables)
{
    cr_assert_float_eq(quantile_normal(0.05), 1.960, 0.001);
    cr_assert_float_eq(quantile_student(0.05, 1), 12.706, 0.001);
    cr_assert_float_eq(quantile_student(0.05, 2), 4.303, 0.001);
    cr_assert_float_eq(quantile_student(0.01, 5), 4.032, 0.001);
    cr_assert_float_eq(quantile_student(0.001, 30), 3.646, 0.001);
}

Test(diff, a_row_fails_by_its_part_of_the_old_total)
{
    diff_run old = {0}, new = {0};
    const struct {
        const char *name;
        double old, new;
        diff_verdict verdict;
    } rows[] = {
        {"at the limit", 4000, 4500, VERDICT_PASS}, {"over it", 1000, 1501, VERDICT_FAIL},
        {"tenfold", 10, 100, VERDICT_PASS},         {"new", 0, 600, VERDICT_FAIL},
        {"shrank", 4990, 3299, VERDICT_PASS},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        add(&old, rows[i].name, NULL, rows[i].old, 0);
        add(&new, rows[i].name, NULL, rows[i].new, 0);
    }
    diff result = compare(old, new, exact);
    diff_gate gate = {.threshold = 0.05};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const diff_row *row = row_named(&result, rows[i].name);
        cr_assert(row->significant, "%s", row->name);
        cr_assert_eq(diff_row_verdict(&result, row, gate), rows[i].verdict, "%s", row->name);
    }
    cr_assert_not(result.total.significant);
    cr_assert_str_eq(diff_worst_row(&result, gate)->name, "new");
    cr_assert_eq(verdict_of(&result, (diff_gate){.threshold = 0.05, .total_only = true}),
                 VERDICT_PASS);
    diff_free(&result);
}

Test(diff, rows_pair_by_name_and_by_module_only_where_they_must)
{
    diff_run old = {0}, new = {0};
    add(&old, "parse", "app-1", 5, 0);
    add(&new, "parse", "app-2", 3, 0);
    add(&new, "parse", "app-2", 2, 0);
    add(&old, "init", "liba", 7, 0);
    add(&old, "init", "libb", 9, 0);
    add(&new, "init", "libb", 9, 0);
    add(&new, "init", "liba", 7, 0);
    diff result = compare(old, new, exact);
    cr_assert_eq(result.rows.count, 3);
    array_each(row, &result.rows)
        cr_assert_eq(row->old, row->new);
    cr_assert_str_eq(row_named(&result, "parse")->module, "app-2");
    diff_free(&result);
}

static diff_run sample_evenly(unsigned short seed[3])
{
    static const char names[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    enum { ROWS = sizeof names - 1, SAMPLES = 8000 };
    double hits[ROWS] = {0};
    for (int i = 0; i < SAMPLES; i++)
        hits[(int)(erand48(seed) * ROWS)]++;
    diff_run run = {.sample_cost = 1};
    for (size_t i = 0; i < ROWS; i++)
        add(&run, &names[i], NULL, hits[i], hits[i] * (1 - hits[i] / SAMPLES));
    return run;
}

/* Uncorrected, 87% of these pairs would have a significant row. */
Test(diff, one_pair_in_twenty_has_a_false_alarm_among_forty_rows)
{
    unsigned short seed[3] = {1, 2, 3};
    int alarms = 0;
    for (int pair = 0; pair < 600; pair++) {
        diff_run old = sample_evenly(seed);
        diff result = compare(old, sample_evenly(seed), exact);
        alarms += result.rows.items[0].significant;
        diff_free(&result);
    }
    cr_assert(alarms >= 12 && alarms <= 42, "%d of 600", alarms);
}

static double normal(unsigned short seed[3])
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

/* The machine's speed moves by 20% from pair to pair, and by 1% more from run to run. */
static void add_pair(diff_side sides[SIDES], double growth, unsigned short seed[3])
{
    double slowness = exp(0.2 * normal(seed));
    for (unsigned side = 0; side < SIDES; side++) {
        double scale = slowness * exp(0.01 * normal(seed));
        diff_run run = {0};
        add(&run, "changed", NULL, scale * (0.5 + (side == NEW ? growth : 0)), 0);
        add(&run, "rest", NULL, scale * 0.5, 0);
        array_push(&sides[side], run);
    }
}

/* How many of 500 gates at 5% give this verdict, each adding up to 14 pairs until it has one. */
static int count_verdicts(double growth, diff_verdict wanted)
{
    enum { MOST_PAIRS = 14 };
    unsigned short seed[3] = {4, 5, 6};
    int count = 0;
    for (int trial = 0; trial < 500; trial++) {
        diff_side sides[SIDES] = {0};
        diff_verdict verdict = VERDICT_INCONCLUSIVE;
        for (size_t pairs = 1; pairs <= MOST_PAIRS && verdict == VERDICT_INCONCLUSIVE; pairs++) {
            add_pair(sides, growth, seed);
            if (pairs < DIFF_FIRST_LOOK)
                continue;
            double risk = diff_risk_at_look(pairs, pairs == MOST_PAIRS);
            diff result = diff_make(sides, (diff_method){.is_paired = true, .risk = risk});
            verdict = verdict_of(&result, (diff_gate){.threshold = 0.05});
            diff_free(&result);
        }
        count += verdict == wanted;
        free_sides(sides);
    }
    return count;
}

Test(diff, pairs_cancel_drift)
{
    cr_assert_geq(count_verdicts(0, VERDICT_PASS), 495);
    cr_assert_geq(count_verdicts(0.1, VERDICT_FAIL), 495);
}

/* At the threshold either verdict is chance. Plain 95% intervals at every look would give each to
 * about a tenth of the gates. */
Test(diff, stopping_early_keeps_the_risk)
{
    cr_assert_leq(count_verdicts(0.05, VERDICT_PASS), 500 * DIFF_RISK);
    cr_assert_leq(count_verdicts(0.05, VERDICT_FAIL), 500 * DIFF_RISK);
}

Test(diff, intervals_of_unpaired_runs_hold_the_truth_19_times_in_20)
{
    unsigned short seed[3] = {7, 8, 9};
    int misses = 0;
    for (int trial = 0; trial < 2000; trial++) {
        diff_side sides[SIDES] = {0};
        for (int i = 0; i < 10; i++) {
            diff_run run = {0};
            add(&run, "work", NULL, i < 4 ? 100 + 5 * normal(seed) : 110 + 8 * normal(seed), 0);
            array_push(&sides[i < 4 ? OLD : NEW], run);
        }
        diff result = diff_make(sides, exact);
        misses += result.total.low > 10 || result.total.high < 10;
        diff_free(&result);
        free_sides(sides);
    }
    cr_assert(misses >= 60 && misses <= 125, "%d of 2000", misses);
}
