#include "cli/paths/path_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/paths/path_summary.h"
#include "base/macros.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"
#include "cli/paths/step_table.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/print.h"

enum {
    SHOWN_POSITIONS = 4,
    POSITIONS_WIDTH = 16
}; /* The path itself needs the rest of the line. */

void path_table_print_title(const paths_input *opened)
{
    arena memory = {0};
    const sequence *run = &opened->run;
    const char *basis = opened->front->basis, *units = opened->units;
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
        print_line("%s", opened->title);
    print_prose("%c%s: %s%s, %s different%s", toupper(*basis), basis + 1, weight, steps,
                table_count_text(&memory, run->symbols.count - 1), threads);
    array_each(note, &opened->notes)
        print_prose("%s", *note);
    print_blank();
    arena_free(&memory);
}

bool path_table_has_each(const paths_input *opened)
{
    return opened->units && opened->units == opened->front->units;
}

/* Or NULL. Names in parentheses stand for no function, and a poll only waits for work. */
static const char *heaviest_function(const sequence *run, const path *listed)
{
    const char *found = NULL;
    uint64_t most = 0;
    for (uint32_t step = 0; step < listed->length; step++) {
        const sequence_symbol *symbol = &run->symbols.items[listed->steps[step]];
        const char *function = symbol->is_poll ? NULL : symbol->function;
        uint64_t weight = 0;
        for (uint32_t i = 0; i < listed->count; i++)
            weight += sequence_weight(run, listed->positions[i] + step, 1);
        if (function && *function != '(' && weight > most) {
            most = weight;
            found = function;
        }
    }
    return found;
}

bool path_table_print_next_lines(const paths_input *opened, const path *listed)
{
    if (opened->front == &text_front_end)
        return false;
    arena memory = {0};
    const char *function = heaviest_function(&opened->run, listed), *more = NEXT_OWN_LINES;
    if (function)
        more = arena_format(&memory, "%s --function %s", more,
                            shell_word(&memory, next_command_name(&memory, function)));
    if (opened->cost_flag)
        more = arena_format(&memory, "%s %s", more, opened->cost_flag);
    print_blank();
    if (opened->front == &trace_front_end)
        next_command_print("sect-mem report", opened->path,
                           arena_format(&memory, "%s --sort instructions", more),
                           KEEP_FILTERS KEEP_CACHES);
    else
        next_command_print("sect report", opened->path, more, KEEP_FILTERS);
    arena_free(&memory);
    return true;
}

void path_table_print_next(const paths_input *opened, const char *command)
{
    arena memory = {0};
    print_blank();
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

/* Text names a path's thread by its id, or counts its threads, and only if the run has several. */
static const char *thread_label(arena *memory, const sequence *run, const path *listed)
{
    if (run->threads.count == 1 || !listed->part_count)
        return NULL;
    return listed->part_count > 1
               ? table_counted(memory, listed->part_count, "thread")
               : arena_format(memory, "%d", run->threads.items[listed->parts->thread].tid);
}

/* A row for all that `listed` has, which may be some of a path's parts, or none. */
static table_cell *add_row(table *rows, const path_report *report, size_t index, const path *listed)
{
    arena *memory = &rows->memory;
    const paths_input *opened = report->opened;
    const sequence *run = &opened->run;
    path_part sum = path_total(listed);
    const sequence_thread *thread =
        listed->part_count ? &run->threads.items[sum.thread] : &(sequence_thread){0};
    double share = (double)sum.weight / (double)run->total_weight;
    table_put_number(rows, "rank", "#", COLUMN_ID | COLUMN_DIM, report->first_rank + index + 1);
    table_put_number(rows, "global_coverage", "Share", COLUMN_SHARE | COLUMN_HEAT, share);
    table_put_number(rows, "count", "Count", COLUMN_COUNT, sum.times);
    table_put_number(rows, "length", "Steps", COLUMN_COUNT, listed->length);
    table_put_number(rows, "local_coverage", NULL, COLUMN_SHARE, share / (double)sum.times);
    table_put_number(rows, "weight", NULL, COLUMN_COUNT, sum.weight);
    table_put(rows, NULL, "Each", COLUMN_AMOUNT,
              cell_if(path_table_has_each(opened), (double)sum.weight / (double)sum.times));
    table_put_number(rows, "reuse_distance", "Reuse", COLUMN_RATIO,
                     path_reuse_distance(listed->parts, listed->part_count));
    table_put(rows, "pid", NULL, COLUMN_ID, cell_if(thread->tid, thread->pid));
    table_put(rows, "tid", NULL, COLUMN_ID, cell_if(thread->tid, thread->tid));
    table_put_text(rows, "thread", NULL, 0, thread->tid ? thread->name : NULL);
    table_put_text(rows, NULL, "Thread", COLUMN_DIM | COLUMN_SPARE,
                   thread_label(memory, run, listed));
    if (report->is_hot && opened->front->put_costs)
        opened->front->put_costs(rows, opened, &sum);
    table_put_text(rows, NULL, "At", COLUMN_DIM,
                   report->is_hot || !listed->part_count
                       ? NULL
                       : first_positions(memory, opened, listed->parts));
    table_put_text(rows, "path", "Path", COLUMN_ELASTIC,
                   listed->length ? path_summary(memory, run, listed) : NULL);
    return table_end_row(rows);
}

static json_t *source_json(const sequence_symbol *symbol)
{
    json_t *source = json_object();
    json_put_text(source, "function", symbol->function);
    json_put_text(source, "module", symbol->module);
    json_put_text(source, "file", symbol->file);
    if (symbol->line)
        json_put_count(source, "line", symbol->line);
    return source;
}

static json_t *label_json(const sequence_symbol *symbol)
{
    return table_json_string(symbol->label);
}

static void print_json_steps(json_printer *out, const char *key, const sequence *run,
                             const path *listed, json_t *(*describe)(const sequence_symbol *))
{
    json_begin_list(out, key);
    for (uint32_t i = 0; i < listed->length; i++)
        json_print_value(out, NULL, describe(&run->symbols.items[listed->steps[i]]));
    json_end(out);
}

void path_table_print_json_steps(json_printer *out, const paths_input *opened, const path *listed)
{
    print_json_steps(out, "steps", &opened->run, listed, label_json);
    if (opened->front->units)
        print_json_steps(out, "sources", &opened->run, listed, source_json);
}

void path_table_print_json_positions(json_printer *out, const paths_input *opened,
                                     const path_part *part)
{
    json_begin_list(out, "positions");
    for (uint32_t i = 0; i < part->count; i++)
        json_print_count(out, NULL, shown_position(opened, part, i));
    json_end(out);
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

static void print_text(const path_report *report)
{
    table rows = {0};
    for (size_t i = 0; i < report->list->paths.count; i++)
        add_row(&rows, report, i, &report->list->paths.items[i]);
    print_table(&rows);
    if (report->list->left_out)
        print_line("... and %s more", table_count_text(&rows.memory, report->list->left_out));
    table_free(&rows);
}

/* Prints one part of a path as JSON, or without `out` as CSV. There can be millions of rows, and of
 * items in a row's lists, so none is kept. */
static void print_part(json_printer *out, const path_report *report, size_t index, uint32_t part)
{
    path in_thread = report->list->paths.items[index];
    in_thread.parts += part;
    in_thread.part_count = 1;
    table row = {0};
    const table_cell *cells = add_row(&row, report, index, &in_thread);
    if (out) {
        json_begin_object(out, NULL);
        json_print_fields(out, json_of_row(&row, cells));
        path_table_print_json_steps(out, report->opened, &in_thread);
        step_table_print_json(out, report, index, part);
        path_table_print_json_positions(out, report->opened, in_thread.parts);
        json_end(out);
    } else {
        csv_print_row(&row, cells);
    }
    table_free(&row);
}

static void print_parts(json_printer *out, const path_report *report)
{
    for (size_t i = 0; i < report->list->paths.count; i++)
        for (uint32_t part = 0; part < report->list->paths.items[i].part_count; part++)
            print_part(out, report, i, part);
}

void path_table_print(const path_report *report, const output_options *output)
{
    if (output->json) {
        json_printer out =
            json_begin_table(path_table_json_head(report->opened, report->list), "paths");
        print_parts(&out, report);
        json_finish(&out);
    } else if (output->csv) {
        table keys = {0};
        add_row(&keys, report, 0, &(path){.parts = &(path_part){0}});
        csv_print_row(&keys, NULL);
        table_free(&keys);
        print_parts(NULL, report);
    } else {
        print_text(report);
    }
}
