#include "analysis/diff/diff.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/noise.h"
#include "base/macros.h"

static const double least_gated_share = 0.01;

enum { OLD, NEW, SIDES };

typedef struct {
    const diff_cost *cost;
    unsigned side;
} sided_cost;

static int compare_modules(const sided_cost *a, const sided_cost *b)
{
    return strcmp(a->cost->module ?: "", b->cost->module ?: "");
}

static int compare_names(const void *left, const void *right)
{
    const sided_cost *a = left, *b = right;
    return strcmp(a->cost->name, b->cost->name) ?: compare_modules(a, b);
}

/* Whether one run has this name in two modules. */
static bool is_ambiguous(const sided_cost *namesakes, size_t count)
{
    const sided_cost *last[SIDES] = {0};
    for (const sided_cost *one = namesakes; one < namesakes + count; one++) {
        if (last[one->side] && compare_modules(last[one->side], one))
            return true;
        last[one->side] = one;
    }
    return false;
}

/* The module counts only where the name is not enough, since versions often differ in their file's
 * name. */
static void add_namesakes(diff *result, const sided_cost *namesakes, size_t count)
{
    bool by_module = is_ambiguous(namesakes, count);
    diff_row *row = NULL;
    for (const sided_cost *one = namesakes; one < namesakes + count; one++) {
        if (!row || (by_module && compare_modules(one - 1, one)))
            row = array_push(&result->rows,
                             (diff_row){.name = one->cost->name, .module = one->cost->module});
        if (one->side == NEW)
            row->module = one->cost->module;
        *(one->side == OLD ? &row->old : &row->new) += one->cost->cost;
        row->variance += one->cost->variance;
    }
}

static void pair_rows(diff *result, const diff_side *old, const diff_side *new)
{
    ARRAY(sided_cost) all = {0};
    array_each(cost, &old->rows)
        array_push(&all, (sided_cost){cost, OLD});
    array_each(cost, &new->rows)
        array_push(&all, (sided_cost){cost, NEW});
    array_sort(&all, compare_names);
    for (size_t start = 0, end = 0; start < all.count; start = end) {
        while (end < all.count && !strcmp(all.items[end].cost->name, all.items[start].cost->name))
            end++;
        add_namesakes(result, &all.items[start], end - start);
    }
    array_free(&all);
}

static int compare_changes(const void *left, const void *right)
{
    const diff_row *a = left, *b = right;
    return COMPARE(b->significant, a->significant)
               ?: COMPARE(fabs(b->new - b->old), fabs(a->new - a->old))
                  ?: strcmp(a->name, b->name) ?: strcmp(a->module ?: "", b->module ?: "");
}

diff diff_make(const diff_side *old, const diff_side *new, double drift)
{
    diff result = {
        .total = {.name = "(total)",
                  .old = old->total.cost,
                  .new = new->total.cost,
                  .variance = old->total.variance + new->total.variance},
        .slowdown = old->drifts ? exp(new->pace.value - old->pace.value) : NAN,
    };
    pair_rows(&result, old, new);
    noise_judge(&result, old, new, drift);
    array_sort(&result.rows, compare_changes);
    return result;
}

void diff_free(diff *result)
{
    array_free(&result->rows);
}

bool diff_row_fails(const diff *result, const diff_row *row, double limit)
{
    bool is_weighty = (row->old > 0 && row->old >= least_gated_share * result->total.old) ||
                      row->new >= least_gated_share * result->total.new;
    return row->significant && is_weighty && row->new - row->old > limit * row->old;
}
