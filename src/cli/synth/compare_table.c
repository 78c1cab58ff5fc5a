#include "cli/synth/compare_table.h"

#include <math.h>
#include <string.h>

#include "analysis/page/page.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"
#include "cli/synth/metric_text.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/print.h"

const char *compare_length_text(compared_runs *runs, double length)
{
    if (model_is_timed(runs->cut))
        return table_format_number(&runs->memory, COLUMN_SECONDS, length);
    return table_counted(&runs->memory, (uint64_t)length, "instruction");
}

static const char *basis_of(const compared_runs *runs, metric_id id)
{
    if (runs->are_files)
        return "given";
    if (id == METRIC_FILE_WAIT)
        return "sampled";
    return model_is_timed(runs->cut) || id == METRIC_READS || id == METRIC_WRITES ? "counted"
                                                                                  : "simulated";
}

static const char *why_unrelated(const correlation *related)
{
    const bool *is_constant = related->is_constant;
    return !isnan(related->pearson) ? NULL
           : related->points < CORRELATION_MIN_POINTS
               ? "no correlation, since there are under 3 slices"
           : is_constant[0] && is_constant[1] ? "no correlation, since both are constant"
           : is_constant[0]                   ? "no correlation, since A is constant"
                                              : "no correlation, since B is constant";
}

static void put_coefficient(table *rows, const char *key, const char *heading, double value)
{
    int width = (int)strlen(heading);
    table_put_number(rows, key, NULL, COLUMN_RATIO, value);
    table_put_text(rows, NULL, heading, 0,
                   isnan(value) ? arena_format(&rows->memory, "%*s", width, "none")
                                : arena_format(&rows->memory, "%*.3f", width, value));
}

static const load_model *cuts_for(const compared_runs *runs, metric_id id)
{
    bool is_coarse = id == METRIC_SYSTEM || id == METRIC_FAULTS;
    return is_coarse && runs->long_cut->slices.count ? runs->long_cut : runs->cut;
}

static void add_row(table *rows, const compared_runs *runs, metric_id id, const agreement *found)
{
    table_put_text(rows, "name", "Metric", 0, metrics[id].name);
    metric_text_put(rows, "mean_a", "Mean A", id, found->means[0]);
    metric_text_put(rows, "mean_b", "Mean B", id, found->means[1]);
    put_coefficient(rows, "pearson", "Pearson", found->related.pearson);
    put_coefficient(rows, "spearman", "Spearman", found->related.spearman);
    table_put_number(rows, "mean_error", "Error", COLUMN_SHARE, found->mean_error);
    table_put_text(rows, "basis", "Basis", COLUMN_DIM, basis_of(runs, id));
    table_put_number(rows, "slices", NULL, COLUMN_COUNT, (double)found->related.points);
    table_put_text(rows, "note", NULL, 0, why_unrelated(&found->related));
    table_end_row(rows);
}

/* A row's first cell is its name, and its last is its note. */
static table make_table(const compared_runs *runs, size_t limit)
{
    table rows = {0};
    add_row(&rows, runs, 0, &(agreement){0});
    table_clear(&rows);
    for (metric_id id = 0; id < METRIC_COUNT && rows.rows.count < limit; id++) {
        agreement found = comparison_of(cuts_for(runs, id), id);
        if (found.related.points)
            add_row(&rows, runs, id, &found);
    }
    return rows;
}

/* What is undefined is null here, rather than left out. */
static json_t *describe(const compared_runs *runs, const table *rows)
{
    json_t *by_name = json_object();
    array_each(cells, &rows->rows) {
        json_t *row = json_of_row(rows, *cells);
        json_object_del(row, "name");
        json_object_update_missing_new(
            row, json_pack("{sn sn sn}", "pearson", "spearman", "mean_error"));
        json_object_set_new(by_name, (*cells)->text, row);
    }
    return json_pack(
        "{s:o, s:s, s:[ff], s:I, s:o, s:o}", "names", table_json_strings(runs->names, 2), "unit",
        model_is_timed(runs->cut) ? "seconds" : "instructions", "lengths", runs->lengths[0],
        runs->lengths[1], "slices", (json_int_t)runs->ends.count, "warnings",
        table_json_strings(runs->warnings.items, runs->warnings.count), "metrics", by_name);
}

static void print_text(compared_runs *runs, const table *rows, const char *page)
{
    for (int run = 0; run < 2; run++)
        print_prose("%c: %s, %s", 'A' + run, runs->names[run],
                    compare_length_text(runs, runs->lengths[run]));
    size_t long_count = runs->long_cut->slices.count;
    print_prose("B is %.3f times as long. Compared in %s%s:\n", runs->lengths[1] / runs->lengths[0],
                table_counted(&runs->memory, runs->ends.count, "slice"),
                long_count
                    ? arena_format(&runs->memory, ", and system and faults in %zu", long_count)
                    : "");
    print_table(rows);
    print_blank();
    array_each(cells, &rows->rows) {
        table_cell note = (*cells)[rows->columns.count - 1];
        if (note.present)
            print_prose("Note: %s has %s", (*cells)->text, note.text);
    }
    if (page)
        print_prose("Next: open %s", page);
    else
        next_command_print("sect-synth compare", runs->names[0],
                           arena_format(&runs->memory, "%s -o curves.html",
                                        shell_path(&runs->memory, runs->names[1])),
                           "stretch slice " KEEP_CACHES);
}

void compare_table_print(compared_runs *runs, const output_options *output, const char *page)
{
    table rows = make_table(runs, output_limit(output));
    if (output->json)
        json_print_line(describe(runs, &rows));
    else if (output->csv)
        csv_print_table(&rows);
    else
        print_text(runs, &rows, page);
    table_free(&rows);
}

static json_t *curve_json(const load_model *cut, metric_id id)
{
    json_t *values = json_array();
    array_each(slice, &cut->slices)
        json_array_append_new(values, json_real(slice->targets.of[id]) ?: json_null());
    return values;
}

json_t *compare_describe_page(void *context, failure *why)
{
    const compared_runs *runs = context;
    (void)why;
    table rows = make_table(runs, SIZE_MAX);
    json_t *page = describe(runs, &rows), *ends = json_array(), *curve;
    const char *name;
    json_object_foreach(json_object_get(page, "metrics"), name, curve)
        json_object_set_new(curve, "values",
                            json_pack("[oo]", curve_json(&runs->cut[0], metric_find(name)),
                                      curve_json(&runs->cut[1], metric_find(name))));
    array_each(end, &runs->ends)
        json_array_append_new(ends, json_real(*end));
    json_object_update_new(page, json_pack("{s:o, s:[oo]}", "ends", ends, "names",
                                           page_path_json(runs->names[0]),
                                           page_path_json(runs->names[1])));
    table_free(&rows);
    return page;
}
