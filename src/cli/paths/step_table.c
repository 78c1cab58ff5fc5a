#include "cli/paths/step_table.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum { NUMBER, SHARE, ROUNDS, FIRST_COST };

static const table_column first_columns[] = {
    [NUMBER] = {NULL, "", COLUMN_ID, COLUMN_DIM},
    [SHARE] = {NULL, "Share", COLUMN_SHARE, COLUMN_HEAT},
    [ROUNDS] = {NULL, "Rounds", COLUMN_RATIO, 0},
};

static const table_column last_columns[] = {
    {NULL, "Step", COLUMN_TEXT, COLUMN_ELASTIC},
    {NULL, "", COLUMN_TEXT, COLUMN_DIM | COLUMN_SPARE},
};

typedef struct {
    uint32_t step;
    path_part sum;
} summed_step;

static summed_step sum_step(const path_report *report, size_t index, uint32_t step)
{
    const paths_input *opened = report->opened;
    const path *listed = &report->list->paths.items[index];
    summed_step summed = {step, {.count = listed->count}};
    if (opened->front->add_step)
        for (uint32_t part = 0; part < listed->part_count; part++)
            opened->front->add_step(opened, report->list, (step_place){index, part, step},
                                    &summed.sum);
    else if (step < listed->length)
        for (uint32_t i = 0; i < listed->count; i++)
            summed.sum.weight += sequence_weight(&opened->run, listed->positions[i] + step, 1);
    return summed;
}

static int compare_steps(const void *left, const void *right)
{
    return COMPARE(((const summed_step *)left)->step, ((const summed_step *)right)->step);
}

static int compare_weights(const void *left, const void *right)
{
    const summed_step *a = left, *b = right;
    return COMPARE(b->sum.weight, a->sum.weight) ?: compare_steps(a, b);
}

static const char *source_of(arena *memory, const sequence_symbol *symbol)
{
    if (!symbol->file)
        return symbol->module;
    const char *file = text_base_name(symbol->file);
    return symbol->line ? arena_format(memory, "%s:%u", file, symbol->line) : file;
}

static void add_row(table *rows, const paths_input *opened, const path *listed,
                    const summed_step *summed)
{
    const front_end *front = opened->front;
    table_cell *cells = table_add_row(rows), *last = cells + FIRST_COST + front->column_count;
    cells[SHARE] = cell_number((double)summed->sum.weight / (double)opened->run.total_weight);
    if (front->add_step)
        front->fill_cells(opened, &summed->sum, cells + FIRST_COST);
    if (summed->step == listed->length) {
        last[0] = cell_text("(callers)");
        return;
    }
    const sequence_symbol *symbol = &opened->run.symbols.items[listed->steps[summed->step]];
    const char *source = source_of(&rows->memory, symbol);
    double rounds = summed->sum.costs[front->rounds_cost] / listed->count;
    cells[NUMBER] = cell_number(summed->step + 1);
    if (front->add_step && rounds > 1)
        cells[ROUNDS] = cell_number(rounds);
    last[0] = cell_text(symbol->label);
    last[1] = cell_text(source && !strstr(symbol->label, source) ? source : NULL);
}

void step_table_print(const path_report *report, size_t index, uint32_t limit)
{
    const path *listed = &report->list->paths.items[index];
    ARRAY(summed_step) steps = {0};
    for (uint32_t step = 0; step < listed->length; step++)
        array_push(&steps, sum_step(report, index, step));
    bool is_cut = steps.count > (size_t)limit + 1;
    if (is_cut) {
        array_sort(&steps, compare_weights);
        steps.count = limit;
        array_sort(&steps, compare_steps);
    }
    summed_step callers = sum_step(report, index, listed->length);
    if (callers.sum.weight)
        array_push(&steps, callers);

    const front_end *front = report->opened->front;
    table rows = {0};
    table_add_columns(&rows, first_columns, COUNT_OF(first_columns));
    table_add_columns(&rows, front->columns, front->column_count);
    table_add_columns(&rows, last_columns, COUNT_OF(last_columns));
    array_each(summed, &steps)
        add_row(&rows, report->opened, listed, summed);
    printf("\nPath %zu", report->first_rank + index + 1);
    if (is_cut)
        printf(": the heaviest %u of its %s steps", limit,
               table_count_text(&rows.memory, listed->length));
    putchar('\n');
    table_style style = table_style_for(stdout);
    style.indent = 2;
    table_print_text(&rows, style, stdout);
    table_free(&rows);
    array_free(&steps);
}

void step_table_print_json(const path_report *report, size_t index, uint32_t part)
{
    const front_end *front = report->opened->front;
    if (!report->is_hot || !front->add_step)
        return;
    table rows = {0};
    table_add_columns(&rows, front->columns, front->column_count);
    table_cell *cells = table_add_row(&rows);
    uint32_t length = report->list->paths.items[index].length;
    for (uint32_t step = 0; step <= length; step++) {
        path_part sum = {0};
        front->add_step(report->opened, report->list, (step_place){index, part, step}, &sum);
        front->fill_cells(report->opened, &sum, cells);
        fputs(!step ? ", \"step_costs\": [{" : step < length ? ", {" : "], \"callers\": {", stdout);
        table_print_json_fields(&rows, cells, stdout);
        putchar('}');
    }
    table_free(&rows);
}
