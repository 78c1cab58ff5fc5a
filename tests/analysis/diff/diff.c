#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/diff.h"

static void add(diff_side *side, const char *name, const char *module, double cost, double variance)
{
    array_push(&side->rows, (diff_cost){name, module, cost, variance});
    side->total.cost += cost;
}

/* Frees the sides. */
static diff compare(diff_side old, diff_side new, double drift)
{
    diff result = diff_make(&old, &new, drift);
    array_free(&old.rows);
    array_free(&new.rows);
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

Test(diff, gate_takes_the_total_and_rows_of_one_percent)
{
    diff_side old = {0}, new = {0};
    const struct {
        const char *name;
        double old, new;
        bool fails;
    } rows[] = {
        {"at the limit", 4000, 4200, false},
        {"over it", 4000, 4201, true},
        {"tiny", 10, 90, false},
        {"became large", 10, 120, true},
        {"new", 0, 120, true},
        {"shrank", 1980, 1269, false},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        add(&old, rows[i].name, NULL, rows[i].old, 0);
        add(&new, rows[i].name, NULL, rows[i].new, 0);
    }
    diff result = compare(old, new, NAN);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const diff_row *row = row_named(&result, rows[i].name);
        cr_assert(row->significant, "%s", row->name);
        cr_assert_eq(diff_row_fails(&result, row, 0.05), rows[i].fails, "%s", row->name);
    }
    cr_assert_not(result.total.significant);
    diff_free(&result);
}

Test(diff, rows_pair_by_name_and_by_module_only_where_they_must)
{
    diff_side old = {0}, new = {0};
    add(&old, "parse", "app-1", 5, 0);
    add(&new, "parse", "app-2", 3, 0);
    add(&new, "parse", "app-2", 2, 0);
    add(&old, "init", "liba", 7, 0);
    add(&old, "init", "libb", 9, 0);
    add(&new, "init", "libb", 9, 0);
    add(&new, "init", "liba", 7, 0);
    diff result = compare(old, new, NAN);
    cr_assert_eq(result.rows.count, 3);
    array_each(row, &result.rows)
        cr_assert_eq(row->old, row->new);
    cr_assert_str_eq(row_named(&result, "parse")->module, "app-2");
    diff_free(&result);
}

static diff_side sample_evenly(unsigned short seed[3])
{
    static const char names[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
    enum { ROWS = sizeof names - 1, SAMPLES = 8000 };
    double hits[ROWS] = {0};
    for (int i = 0; i < SAMPLES; i++)
        hits[(int)(erand48(seed) * ROWS)]++;
    diff_side side = {.sample_cost = 1};
    for (size_t i = 0; i < ROWS; i++)
        add(&side, &names[i], NULL, hits[i], hits[i] * (1 - hits[i] / SAMPLES));
    return side;
}

/* Uncorrected, 87% of these pairs would have a significant row. */
Test(diff, one_pair_in_twenty_has_a_false_alarm_among_forty_rows)
{
    unsigned short seed[3] = {1, 2, 3};
    int alarms = 0;
    for (int pair = 0; pair < 600; pair++) {
        diff_side old = sample_evenly(seed);
        diff result = compare(old, sample_evenly(seed), 0);
        alarms += result.rows.items[0].significant;
        diff_free(&result);
    }
    cr_assert(alarms >= 12 && alarms <= 42, "%d of 600", alarms);
}

/* Whether a function that takes half of an ordinary program is found to have grown. */
static bool finds_growth(double growth, double growth_of_rest, double slowdown)
{
    diff_side old = {.drifts = true, .breadth = 500}, new = old;
    new.pace.value = log(slowdown);
    add(&old, "suspect", NULL, 1000, 1);
    add(&old, "rest", NULL, 1000, 1);
    add(&new, "suspect", NULL, 1000 * growth, 1);
    add(&new, "rest", NULL, 1000 * growth_of_rest, 1);
    diff result = compare(old, new, NAN);
    bool found = row_named(&result, "suspect")->significant;
    diff_free(&result);
    return found;
}

Test(diff, slower_machine_explains_growth_unless_the_rest_held_still)
{
    cr_assert(finds_growth(1.6, 1.5, 1));
    cr_assert_not(finds_growth(1.6, 1.5, 1.6));
    cr_assert(finds_growth(1.6, 1.5, 0.6));
    cr_assert(finds_growth(1.1, 1, 1.6));
    cr_assert_not(finds_growth(1.03, 1, 1));
    cr_assert_not(finds_growth(1.6, 1.5, NAN));
    cr_assert(finds_growth(4, 1.5, NAN));
}
