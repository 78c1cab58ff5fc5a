#include "cli/paths/step_table.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "output/json.h"
#include "output/print.h"

typedef struct {
    uint32_t step;
    path_part sum;
} summed_step;

static summed_step sum_step(const path_report *report, size_t index, uint32_t step)
{
    const paths_input *opened = report->opened;
    const path *listed = &report->list->paths.items[index];
    summed_step summed = {step, {.times = path_total(listed).times}};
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
    const sequence_symbol *symbol = summed->step < listed->length
                                        ? &opened->run.symbols.items[listed->steps[summed->step]]
                                        : NULL;
    const char *source = symbol ? source_of(&rows->memory, symbol) : NULL;
    double rounds = front->rounds_cost ? summed->sum.costs[front->rounds_cost] / listed->count : 0;
    table_put(rows, NULL, "", COLUMN_ID | COLUMN_DIM, cell_if(symbol, summed->step + 1));
    table_put_number(rows, NULL, "Share", COLUMN_SHARE | COLUMN_HEAT,
                     (double)summed->sum.weight / (double)opened->run.total_weight);
    if (front->add_step) {
        table_put(rows, NULL, "Rounds", COLUMN_RATIO, cell_if(symbol && rounds > 1, rounds));
        front->put_costs(rows, opened, &summed->sum);
    }
    table_put_text(rows, NULL, "Step", COLUMN_ELASTIC, symbol ? symbol->label : "(callers)");
    table_put_text(rows, NULL, "", COLUMN_DIM | COLUMN_SPARE,
                   source && !strstr(symbol->label, source) ? source : NULL);
    table_end_row(rows);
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

    table rows = {0};
    array_each(summed, &steps)
        add_row(&rows, report->opened, listed, summed);
    size_t rank = report->first_rank + index + 1;
    if (is_cut)
        print_line("\nPath %zu: the heaviest %u of its %s steps", rank, limit,
                   table_count_text(&rows.memory, listed->length));
    else
        print_line("\nPath %zu", rank);
    printer indented = printer_for(stdout);
    indented.indent = 2;
    print_table_to(indented, &rows);
    table_free(&rows);
    array_free(&steps);
}

static json_t *costs_json(table *rows, const path_report *report, step_place place)
{
    path_part sum = {.times = report->list->paths.items[place.path].parts[place.part].times};
    report->opened->front->add_step(report->opened, report->list, place, &sum);
    report->opened->front->put_costs(rows, report->opened, &sum);
    return json_of_row(rows, table_end_row(rows));
}

void step_table_print_json(json_printer *out, const path_report *report, size_t index,
                           uint32_t part)
{
    if (!report->is_hot || !report->opened->front->add_step)
        return;
    table rows = {0};
    uint32_t length = report->list->paths.items[index].length;
    json_begin_list(out, "step_costs");
    for (uint32_t step = 0; step < length; step++)
        json_print_value(out, NULL, costs_json(&rows, report, (step_place){index, part, step}));
    json_end(out);
    if (report->opened->front->rounds_cost)
        json_print_value(out, "callers",
                         costs_json(&rows, report, (step_place){index, part, length}));
    table_free(&rows);
}
