#include "cli/paths/path_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/paths/path_summary.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/common/next_command.h"
#include "cli/common/prose.h"
#include "cli/paths/step_table.h"

enum { RANK, GLOBAL, COUNT, LENGTH, LOCAL, WEIGHT, EACH, REUSE, PID, TID, THREAD, FIRST_COST };
enum { SHOWN_POSITIONS = 4, POSITIONS_WIDTH = 16 };

static const table_column figure_columns[] = {
    [RANK] = {"rank", "#", COLUMN_ID, COLUMN_DIM},
    [GLOBAL] = {"global_coverage", "Share", COLUMN_SHARE, COLUMN_HEAT},
    [COUNT] = {"count", "Count", COLUMN_COUNT, 0},
    [LENGTH] = {"length", "Steps", COLUMN_COUNT, 0},
    [LOCAL] = {"local_coverage", NULL, COLUMN_SHARE, 0},
    [WEIGHT] = {"weight", NULL, COLUMN_COUNT, 0},
    [EACH] = {NULL, "Each", COLUMN_AMOUNT, 0},
    [REUSE] = {"reuse_distance", "Reuse", COLUMN_RATIO, 0},
    [PID] = {"pid", NULL, COLUMN_ID, 0},
    [TID] = {"tid", NULL, COLUMN_ID, 0},
    [THREAD] = {"thread", "Thread", COLUMN_TEXT, COLUMN_DIM | COLUMN_SPARE},
};

static const table_column last_columns[] = {
    {NULL, "At", COLUMN_TEXT, COLUMN_DIM},
    {"path", "Path", COLUMN_TEXT, COLUMN_ELASTIC},
};

void path_table_print_title(const paths_input *opened)
{
    arena memory = {0};
    const sequence *run = &opened->run;
    const char *basis = opened->front->basis, *units = opened->front->units;
    const char *weight = units ? arena_format(&memory, "%s %s in ",
                                              table_count_text(&memory, run->total_weight), units)
                               : "";
    const char *steps = table_counted(&memory, sequence_step_count(run),
                                      units ? "step" : paths_grain_name(opened->grain));
    const char *threads =
        run->threads.count > 1
            ? arena_format(&memory, ", in %s", table_counted(&memory, run->threads.count, "thread"))
            : "";
    if (opened->title)
        puts(opened->title);
    prose_print("%c%s: %s%s, %s different%s", toupper(*basis), basis + 1, weight, steps,
                table_count_text(&memory, run->symbols.count - 1), threads);
    array_each(note, &opened->notes)
        prose_print("%s", *note);
    putchar('\n');
    arena_free(&memory);
}

void path_table_print_next(const paths_input *opened, const char *command)
{
    arena memory = {0};
    putchar('\n');
    next_command_print(arena_format(&memory, "sect-paths %s", command), opened->path, "",
                       "grain " KEEP_FILTERS);
    arena_free(&memory);
}

static uint64_t shown_position(const paths_input *opened, const path_part *part, uint32_t index)
{
    return opened->first_position + part->positions[index] -
           opened->run.threads.items[part->thread].start;
}

static const char *first_positions(arena *memory, const paths_input *opened, const path_part *part)
{
    const char *line = arena_format(memory, "%" PRIu64, shown_position(opened, part, 0));
    for (uint32_t i = 1; i < part->count; i++) {
        const char *longer =
            arena_format(memory, "%s %" PRIu64, line, shown_position(opened, part, i));
        if (i == SHOWN_POSITIONS || strlen(longer) > POSITIONS_WIDTH)
            return arena_format(memory, "%s …", line);
        line = longer;
    }
    return line;
}

static void fill_figures(const sequence *run, const path *listed, const path_part *sum,
                         table_cell *cells)
{
    double share = (double)sum->weight / (double)run->total_weight;
    cells[GLOBAL] = cell_number(share);
    cells[COUNT] = cell_number(sum->count);
    cells[LENGTH] = cell_number(listed->length);
    cells[LOCAL] = cell_number(share / sum->count);
    cells[WEIGHT] = cell_count(sum->weight);
    const sequence_thread *thread = &run->threads.items[sum->thread];
    if (thread->tid) {
        cells[PID] = cell_number(thread->pid);
        cells[TID] = cell_number(thread->tid);
        cells[THREAD] = cell_text(thread->name);
    }
}

static size_t cost_count(const path_report *report)
{
    return report->is_hot ? report->opened->front->column_count : 0;
}

/* A row for all that `listed` has, which may be some of a path's parts. */
static void fill_row(const path_report *report, size_t index, const path *listed, arena *memory,
                     table_cell *cells)
{
    const paths_input *opened = report->opened;
    path_part sum = path_total(listed);
    cells[RANK] = cell_number((double)(report->first_rank + index + 1));
    fill_figures(&opened->run, listed, &sum, cells);
    cells[REUSE] = cell_number(path_reuse_distance(listed->parts, listed->part_count));
    if (opened->front->units)
        cells[EACH] = cell_number((double)sum.weight / sum.count);
    if (cost_count(report))
        opened->front->fill_cells(opened, &sum, cells + FIRST_COST);
    table_cell *last = cells + FIRST_COST + cost_count(report);
    if (!report->is_hot)
        last[0] = cell_text(first_positions(memory, opened, listed->parts));
    last[1] = cell_text(path_summary(memory, &opened->run, listed));
}

static void print_text(const path_report *report, table *rows)
{
    const sequence *run = &report->opened->run;
    array_each(listed, &report->list->paths) {
        table_cell *cells = table_add_row(rows);
        fill_row(report, (size_t)(listed - report->list->paths.items), listed, &rows->memory,
                 cells);
        const sequence_thread *thread = &run->threads.items[listed->parts->thread];
        cells[THREAD] = cell_text(run->threads.count == 1 ? NULL
                                  : listed->part_count > 1
                                      ? table_counted(&rows->memory, listed->part_count, "thread")
                                      : arena_format(&rows->memory, "%d", thread->tid));
    }
    if (rows->rows.count)
        table_print_text(rows, table_style_for(stdout), stdout);
    if (report->list->left_out)
        printf("... and %s more\n", table_count_text(&rows->memory, report->list->left_out));
}

static json_t *source_json(const sequence_symbol *symbol)
{
    return json_pack("{s:o*, s:o*, s:o*, s:o*}", "function",
                     symbol->function ? table_json_string(symbol->function) : NULL, "module",
                     symbol->module ? table_json_string(symbol->module) : NULL, "file",
                     symbol->file ? table_json_string(symbol->file) : NULL, "line",
                     symbol->line ? json_integer(symbol->line) : NULL);
}

static json_t *label_json(const sequence_symbol *symbol)
{
    return table_json_string(symbol->label);
}

static void print_json_steps(const char *key, const sequence *run, const path *listed,
                             json_t *(*describe)(const sequence_symbol *))
{
    printf(", \"%s\": [", key);
    for (uint32_t i = 0; i < listed->length; i++) {
        fputs(i ? ", " : "", stdout);
        table_print_json_value(describe(&run->symbols.items[listed->steps[i]]), stdout);
    }
    putchar(']');
}

void path_table_print_json_steps(const paths_input *opened, const path *listed)
{
    print_json_steps("steps", &opened->run, listed, label_json);
    if (opened->front->units)
        print_json_steps("sources", &opened->run, listed, source_json);
}

void path_table_print_json_positions(const paths_input *opened, const path_part *part)
{
    fputs(", \"positions\": [", stdout);
    for (uint32_t i = 0; i < part->count; i++) {
        char buffer[32];
        text number = TEXT_IN(buffer);
        text_add(&number, i ? ", " : "");
        text_add_decimal(&number, shown_position(opened, part, i), 0);
        fputs_unlocked(buffer, stdout);
    }
    putchar(']');
}

/* The lists can have millions of items, so they are never held as JSON. */
static void print_json_row(const path_report *report, step_place place, const table *rows,
                           const table_cell *cells, const path *listed)
{
    const paths_input *opened = report->opened;
    putchar('{');
    table_print_json_fields(rows, cells, stdout);
    path_table_print_json_steps(opened, listed);
    step_table_print_json(report, place.path, place.part);
    path_table_print_json_positions(opened, listed->parts);
    putchar('}');
}

json_t *path_table_json_head(const paths_input *opened, const path_list *list)
{
    const sequence *run = &opened->run;
    double covered = (double)path_list_covered(list, run);
    json_t *head =
        json_pack("{s:s, s:o, s:s, s:I, s:I, s:I, s:f}", "kind", opened->front->kind, "input",
                  table_json_string(opened->path), "grain", paths_grain_name(opened->grain),
                  "symbols", (json_int_t)sequence_step_count(run), "distinct",
                  (json_int_t)run->symbols.count - 1, "weight", (json_int_t)run->total_weight,
                  "coverage", covered / (double)MAX(run->total_weight, 1));
    if (opened->head)
        json_object_update_missing(head, opened->head);
    return head;
}

static void print_data(const path_report *report, const table *rows, bool is_json)
{
    if (is_json)
        table_print_json_head(path_table_json_head(report->opened, report->list), "paths", stdout);
    else
        table_print_csv_row(rows, NULL, stdout);
    for (size_t i = 0; i < report->list->paths.count; i++) {
        const path *listed = &report->list->paths.items[i];
        for (uint32_t j = 0; j < listed->part_count; j++) {
            path in_thread = *listed;
            in_thread.parts += j;
            in_thread.part_count = 1;
            arena memory = {0};
            table_cell *cells = arena_allocate(&memory, rows->columns.count, sizeof *cells);
            fill_row(report, i, &in_thread, &memory, cells);
            if (is_json) {
                table_print_json_separator(i + j, stdout);
                print_json_row(report, (step_place){i, j, 0}, rows, cells, &in_thread);
            } else {
                table_print_csv_row(rows, cells, stdout);
            }
            arena_free(&memory);
        }
    }
    if (is_json)
        table_print_json_tail(report->list->paths.count, stdout);
}

void path_table_print(const path_report *report, const output_options *output)
{
    table rows = {0};
    table_add_columns(&rows, figure_columns, COUNT_OF(figure_columns));
    table_add_columns(&rows, report->opened->front->columns, cost_count(report));
    table_add_columns(&rows, last_columns, COUNT_OF(last_columns));
    if (output_is_text(output))
        print_text(report, &rows);
    else
        print_data(report, &rows, output->json);
    table_free(&rows);
}
