#include "analysis/diff/diff.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/noise.h"
#include "base/hash.h"
#include "base/macros.h"
#include "base/map.h"
#include "base/text.h"

uint64_t diff_build_of(const char *path, const uint8_t *build_id, size_t build_id_size,
                       uint64_t size, uint64_t modified_ns)
{
    const char *name = text_base_name(path);
    uint64_t content =
        build_id_size ? hash_bytes(build_id, build_id_size) : hash_mix(size) + modified_ns;
    return hash_mix(content) + hash_bytes(name, strlen(name));
}

/* A cost, the run that has it, and the name by which it is matched. */
typedef struct {
    const char *name, *module;
    const diff_cost *cost;
    unsigned side;
    size_t run;
} entry;

typedef ARRAY(entry) entry_list;

static entry_list list_entries(const diff_side sides[SIDES])
{
    entry_list all = {0};
    for (unsigned side = 0; side < SIDES; side++)
        for (size_t run = 0; run < sides[side].count; run++)
            array_each(cost, &sides[side].items[run].rows)
                array_push(&all, (entry){cost->name, cost->module, cost, side, run});
    return all;
}

/* Addresses mean nothing in another build. So where each side has unnamed code from a build that
 * the other lacks, all such code becomes one row. */
static void merge_unnamed(entry_list *all)
{
    map builds = {0};
    array_each(one, all)
        if (one->cost->build)
            map_intern(&builds, one->side, one->cost->build, 0);
    ARRAY(entry *) unmatched = {0};
    bool has_unmatched[SIDES] = {0};
    array_each(one, all) {
        if (one->cost->build && map_get(&builds, !one->side, one->cost->build) == MAP_ABSENT) {
            array_push(&unmatched, one);
            has_unmatched[one->side] = true;
        }
    }
    if (has_unmatched[OLD] && has_unmatched[NEW]) {
        array_each(one, &unmatched) {
            (*one)->name = "(unnamed)";
            (*one)->module = NULL;
        }
    }
    array_free(&unmatched);
    map_free(&builds);
}

static int compare_modules(const entry *a, const entry *b)
{
    return strcmp(a->module ?: "", b->module ?: "");
}

static int compare_names(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    return strcmp(a->name, b->name) ?: compare_modules(a, b);
}

/* Whether one side has this name in two modules. */
static bool is_ambiguous(const entry *start, const entry *end)
{
    const entry *last[SIDES] = {0};
    for (const entry *one = start; one < end; one++) {
        if (last[one->side] && compare_modules(last[one->side], one))
            return true;
        last[one->side] = one;
    }
    return false;
}

static void add_row(diff *result, noise_model *noise, const entry *start, const entry *end)
{
    diff_row row = {
        .name = start->name, .module = start->module, .is_remainder = start->cost->is_remainder};
    for (const entry *one = start; one < end; one++) {
        if (one->side == NEW)
            row.module = one->module;
        noise_add(noise, one->side, one->run, one->cost);
    }
    noise_finish_row(noise, &row);
    array_push(&result->rows, row);
}

/* The module counts only where the name is not enough, since versions often differ in their file's
 * name. */
static void add_rows_of_one_name(diff *result, noise_model *noise, const entry *start,
                                 const entry *end)
{
    bool by_module = is_ambiguous(start, end);
    for (const entry *next = start + 1; next <= end; next++) {
        if (next == end || (by_module && compare_modules(start, next))) {
            add_row(result, noise, start, next);
            start = next;
        }
    }
}

static int compare_changes(const void *left, const void *right)
{
    const diff_row *a = left, *b = right;
    return COMPARE(b->significant, a->significant)
               ?: COMPARE(fabs(b->new - b->old), fabs(a->new - a->old))
                  ?: COMPARE(b->new, a->new) ?: strcmp(a->name, b->name) ?: strcmp(a->module ?: "", b->module ?: "");
}

diff diff_make(const diff_side sides[SIDES], diff_method method)
{
    diff result = {.total.name = "(total)"};
    noise_model *noise = noise_new(sides, method, &result.total);
    entry_list all = list_entries(sides);
    merge_unnamed(&all);
    array_sort(&all, compare_names);
    for (size_t start = 0, end = 0; start < all.count; start = end) {
        while (end < all.count && strcmp(all.items[end].name, all.items[start].name) == 0)
            end++;
        add_rows_of_one_name(&result, noise, all.items + start, all.items + end);
    }
    array_free(&all);
    noise_free(noise);
    array_sort(&result.rows, compare_changes);
    return result;
}

void diff_free(diff *result)
{
    array_free(&result->rows);
}

/* Half is kept for the last look, which decides on a slow machine. The other half is shared out by
 * a series that sums to 1 from DIFF_FIRST_LOOK on. */
double diff_risk_at_look(size_t pairs, bool is_last)
{
    double count = (double)pairs;
    return DIFF_RISK / 2 * (is_last ? 1 : (DIFF_FIRST_LOOK - 1) / (count * (count - 1)));
}

/* Any one row can fail the gate, so that takes the margin, which allows for their number. To pass,
 * every row must, which needs no such correction. */
diff_verdict diff_row_verdict(const diff *result, const diff_row *row, diff_gate gate)
{
    double limit = gate.threshold * result->total.old;
    bool is_gated = row == &result->total || !(gate.total_only || row->is_remainder);
    if (!is_gated || row->high <= limit)
        return VERDICT_PASS;
    return row->new - row->old - row->margin > limit ? VERDICT_FAIL : VERDICT_INCONCLUSIVE;
}

const diff_row *diff_worst_row(const diff *result, diff_gate gate)
{
    const diff_row *worst = &result->total;
    array_each(row, &result->rows) {
        int order =
            COMPARE(diff_row_verdict(result, row, gate), diff_row_verdict(result, worst, gate));
        if (order > 0 || (order == 0 && worst != &result->total && row->high > worst->high))
            worst = row;
    }
    return worst;
}
