#include "cli/diff/diff_table.h"

#include <math.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/message.h"

enum { NAME, MODULE, OLD, NEW, CHANGE, MARGIN, SIGNIFICANT, FAILS, DATA_COLUMNS };

static double value_of(const diff_layout *layout, double cost)
{
    return layout->is_time ? cost / NS_PER_SECOND : cost;
}

static column_type cost_type(const diff_layout *layout)
{
    return layout->is_time ? COLUMN_SECONDS : layout->is_exact ? COLUMN_COUNT : COLUMN_AMOUNT;
}

static bool fails(const diff *result, const diff_row *row, const diff_layout *layout)
{
    return !isnan(layout->fail_above) && diff_row_fails(result, row, layout->fail_above);
}

/* The total, or else the row that grew most; NULL if none fails. */
static const diff_row *find_failures(const diff *result, const diff_layout *layout, size_t *count)
{
    bool total_fails = fails(result, &result->total, layout);
    const diff_row *first = NULL;
    *count = total_fails;
    array_each(row, &result->rows) {
        if (fails(result, row, layout)) {
            first = first ?: row;
            ++*count;
        }
    }
    return total_fails ? &result->total : first;
}

static void fill_data(table *out, const diff *result, const diff_layout *layout)
{
    column_type cost = cost_type(layout);
    const table_column columns[DATA_COLUMNS] = {
        [NAME] = {"name", NULL, COLUMN_TEXT, 0},
        [MODULE] = {"module", NULL, COLUMN_TEXT, 0},
        [OLD] = {"old", NULL, cost, 0},
        [NEW] = {"new", NULL, cost, 0},
        [CHANGE] = {"change", NULL, cost, 0},
        [MARGIN] = {"margin", NULL, cost, 0},
        [SIGNIFICANT] = {"significant", NULL, COLUMN_FLAG, 0},
        [FAILS] = {"fails", NULL, COLUMN_FLAG, 0},
    };
    table_add_columns(out, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(result->rows.count, layout->limit); i++) {
        const diff_row *row = &result->rows.items[i];
        table_cell *cells = table_add_row(out);
        cells[NAME] = cell_text(row->name);
        cells[MODULE] = cell_text(row->module);
        cells[OLD] = cell_number(value_of(layout, row->old));
        cells[NEW] = cell_number(value_of(layout, row->new));
        cells[CHANGE] = cell_number(value_of(layout, row->new - row->old));
        cells[MARGIN] = cell_number(value_of(layout, row->margin));
        cells[SIGNIFICANT] = cell_flag(row->significant);
        cells[FAILS] = cell_flag(fails(result, row, layout));
    }
}

void diff_print_json(const diff *result, const diff_layout *layout, json_t *head)
{
    const diff_row *total = &result->total;
    size_t failures;
    json_object_set_new(head, "old", json_real(value_of(layout, total->old)));
    json_object_set_new(head, "new", json_real(value_of(layout, total->new)));
    json_object_set_new(head, "change", json_real(value_of(layout, total->new - total->old)));
    json_object_set_new(head, "margin", json_real(value_of(layout, total->margin)));
    json_object_set_new(head, "significant", json_boolean(total->significant));
    json_object_set_new(head, "failed", json_boolean(find_failures(result, layout, &failures)));
    if (!isnan(result->slowdown))
        json_object_set_new(head, "slowdown", json_real(result->slowdown));
    table rows = {0};
    fill_data(&rows, result, layout);
    table_print_json(&rows, head, "rows", stdout);
    table_free(&rows);
}

void diff_print_csv(const diff *result, const diff_layout *layout)
{
    table rows = {0};
    fill_data(&rows, result, layout);
    table_print_csv(&rows, stdout);
    table_free(&rows);
}

/* Padded, since text is aligned on the left. */
static const char *growth_text(arena *memory, const diff_row *row)
{
    double percent = 100 * (row->new - row->old) / row->old;
    if (row->old <= 0 || row->new <= 0)
        return row->new > 0 ? "    new" : row->old > 0 ? "   gone" : NULL;
    return arena_format(memory, "%+6.*f%%", fabs(percent) < 999.95, percent);
}

static void add_text_row(table *out, const diff_row *row, const diff_layout *layout)
{
    const char *verdict = row->new > row->old ? "grew" : "shrank";
    table_cell *cells = table_add_row(out);
    *cells++ = cell_number(value_of(layout, row->old));
    *cells++ = cell_number(value_of(layout, row->new));
    *cells++ = cell_number(value_of(layout, row->new - row->old));
    *cells++ = cell_text(growth_text(&out->memory, row));
    *cells++ = cell_number(layout->is_exact ? NAN : value_of(layout, row->margin));
    *cells++ = cell_text(row->significant ? verdict : NULL);
    *cells++ = cell_text(row->module);
    *cells = cell_text(row->name);
}

void diff_print_text(const diff *result, const diff_layout *layout)
{
    column_type cost = cost_type(layout);
    const table_column columns[] = {
        {NULL, "Old", cost, 0},
        {NULL, "New", cost, 0},
        {NULL, "Change", cost, 0},
        {NULL, "", COLUMN_TEXT, 0},
        {NULL, "Noise", cost, COLUMN_DIM},
        {NULL, "Verdict", COLUMN_TEXT, 0},
        {NULL, "Module", COLUMN_TEXT, COLUMN_ELASTIC | COLUMN_DIM | COLUMN_SPARE},
        {NULL, layout->heading, COLUMN_TEXT, COLUMN_ELASTIC},
    };
    table rows = {0};
    table_add_columns(&rows, columns, COUNT_OF(columns));
    add_text_row(&rows, &result->total, layout);
    size_t count = result->rows.count;
    while (layout->is_exact && count && !result->rows.items[count - 1].significant)
        count--;
    size_t shown = MIN(count, layout->limit);
    for (size_t i = 0; i < shown; i++)
        add_text_row(&rows, &result->rows.items[i], layout);
    table_print_text(&rows, table_style_for(stdout), stdout);
    table_free(&rows);
    if (shown < count)
        printf("... and %zu more\n", count - shown);

    if (!result->total.significant && !(result->rows.count && result->rows.items[0].significant))
        puts(layout->is_exact ? "\nNo change." : "\nNo change is larger than its noise.");
}

bool diff_print_failure(const diff *result, const diff_layout *layout)
{
    size_t count;
    const diff_row *row = find_failures(result, layout, &count);
    if (!row)
        return false;
    arena memory = {0};
    double percent = 100 * (row->new / row->old - 1);
    const char *growth =
        row->old <= 0
            ? "is new"
            : arena_format(&memory, percent < 0.1 ? "grew by %.1g%%" : "grew by %.1f%%", percent);
    const char *others =
        count > 1 ? arena_format(&memory, ", with %zu more row%s", count - 1, count > 2 ? "s" : "")
                  : "";
    fflush(stdout);
    message_print("%.200s %s, which fails --fail-above %g%%%s",
                  row == &result->total ? "the total" : row->name, growth, 100 * layout->fail_above,
                  others);
    arena_free(&memory);
    return true;
}
