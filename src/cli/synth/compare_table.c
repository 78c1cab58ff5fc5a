#include "cli/synth/compare_table.h"

#include <math.h>

#include "analysis/page/page.h"
#include "base/macros.h"
#include "cli/common/next_command.h"
#include "cli/common/overview.h"
#include "cli/common/prose.h"
#include "cli/synth/metric_text.h"

enum {
    NAME,
    MEAN_A,
    MEAN_B,
    TEXT_A,
    TEXT_B,
    PEARSON,
    SPEARMAN,
    PEARSON_TEXT,
    SPEARMAN_TEXT,
    MEAN_ERROR,
    BASIS,
    NOTE,
    COLUMN_TOTAL
};

static const table_column columns[COLUMN_TOTAL] = {
    [NAME] = {"name", "Metric", COLUMN_TEXT, 0},
    [MEAN_A] = {"mean_a", NULL, COLUMN_RATIO, 0},
    [MEAN_B] = {"mean_b", NULL, COLUMN_RATIO, 0},
    [TEXT_A] = {NULL, "   Mean A", COLUMN_TEXT, 0},
    [TEXT_B] = {NULL, "   Mean B", COLUMN_TEXT, 0},
    [PEARSON] = {"pearson", NULL, COLUMN_RATIO, 0},
    [SPEARMAN] = {"spearman", NULL, COLUMN_RATIO, 0},
    [PEARSON_TEXT] = {NULL, "Pearson", COLUMN_TEXT, 0},
    [SPEARMAN_TEXT] = {NULL, "Spearman", COLUMN_TEXT, 0},
    [MEAN_ERROR] = {"mean_error", "Error", COLUMN_SHARE, 0},
    [BASIS] = {"basis", "Basis", COLUMN_TEXT, COLUMN_DIM},
    [NOTE] = {"note", NULL, COLUMN_TEXT, 0},
};

const char *compare_length_text(compared_runs *runs, double length)
{
    if (model_is_timed(runs->cut))
        return table_format_cell(&runs->memory, COLUMN_SECONDS, cell_number(length));
    return table_counted(&runs->memory, (uint64_t)length, "instruction");
}

static const char *basis_of(const compared_runs *runs, metric_id id)
{
    if (runs->are_files)
        return "given";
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

static table_cell coefficient_cell(arena *memory, double value, int width)
{
    return cell_text(isnan(value) ? arena_format(memory, "%*s", width, "none")
                                  : arena_format(memory, "%*.3f", width, value));
}

static void add_row(table *rows, const compared_runs *runs, metric_id id)
{
    agreement found = comparison_of(runs->cut, id);
    if (!found.related.points)
        return;
    table_cell *cells = table_add_row(rows);
    cells[NAME] = cell_text(metrics[id].name);
    for (int run = 0; run < 2; run++) {
        cells[MEAN_A + run] = cell_number(found.means[run]);
        cells[TEXT_A + run] = metric_text_cell(&rows->memory, id, found.means[run]);
    }
    cells[PEARSON] = cell_number(found.related.pearson);
    cells[SPEARMAN] = cell_number(found.related.spearman);
    cells[PEARSON_TEXT] = coefficient_cell(&rows->memory, found.related.pearson, 7);
    cells[SPEARMAN_TEXT] = coefficient_cell(&rows->memory, found.related.spearman, 8);
    cells[MEAN_ERROR] = cell_number(found.mean_error);
    cells[BASIS] = cell_text(basis_of(runs, id));
    cells[NOTE] = cell_text(why_unrelated(&found.related));
}

static table make_table(const compared_runs *runs, size_t limit)
{
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    for (metric_id id = 0; id < METRIC_COUNT && rows.rows.count < limit; id++)
        add_row(&rows, runs, id);
    return rows;
}

/* What is undefined is null here, rather than left out. */
static json_t *describe(const compared_runs *runs, const table *rows)
{
    static const int always[] = {PEARSON, SPEARMAN, MEAN_ERROR};
    json_t *by_name = json_object();
    array_each(cells, &rows->rows) {
        json_t *row = table_json_row(rows, *cells);
        json_object_del(row, columns[NAME].key);
        for (size_t i = 0; i < COUNT_OF(always); i++)
            if (!(*cells)[always[i]].present)
                json_object_set_new(row, columns[always[i]].key, json_null());
        json_object_set_new(by_name, (*cells)[NAME].text, row);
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
        prose_print("%c: %s, %s", 'A' + run, table_printable(&runs->memory, runs->names[run]),
                    compare_length_text(runs, runs->lengths[run]));
    prose_print("B is %.3f times as long. Compared in %s:\n", runs->lengths[1] / runs->lengths[0],
                table_counted(&runs->memory, runs->ends.count, "slice"));
    table_print_text(rows, table_style_for(stdout), stdout);
    putchar('\n');
    array_each(cells, &rows->rows)
        if ((*cells)[NOTE].present)
            prose_print("Note: %s has %s", (*cells)[NAME].text, (*cells)[NOTE].text);
    if (page)
        prose_print("Next: open %s", table_printable(&runs->memory, page));
    else
        next_command_print("sect-synth compare", runs->names[0],
                           arena_format(&runs->memory, "%s -o curves.html",
                                        overview_argument(&runs->memory, runs->names[1])),
                           "stretch slice " KEEP_CACHES);
}

void compare_table_print(compared_runs *runs, const output_options *output, const char *page)
{
    table rows = make_table(runs, output_limit(output));
    if (output->json) {
        table_print_json_value(describe(runs, &rows), stdout);
        putchar('\n');
    } else if (output->csv) {
        table_print_csv(&rows, stdout);
    } else {
        print_text(runs, &rows, page);
    }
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
                                           page_name_json(runs->names[0]),
                                           page_name_json(runs->names[1])));
    table_free(&rows);
    return page;
}
