/* Prints a comparison, and applies --fail-above to it. */
#include <math.h>
#include <stdio.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"
#include "cli/diff/diff.h"
#include "output/json.h"
#include "output/print.h"

static double value_of(const comparison *job, double cost)
{
    return job->is_time ? cost / NS_PER_SECOND : cost;
}

static bool fails(const comparison *job, const diff *result, const diff_row *row)
{
    return !isnan(job->options->fail_above) &&
           diff_row_fails(result, row, job->options->fail_above);
}

/* The total, or else the row that grew most; NULL if none fails. */
static const diff_row *find_failures(const comparison *job, const diff *result, size_t *count)
{
    bool total_fails = fails(job, result, &result->total);
    const diff_row *first = NULL;
    *count = total_fails;
    array_each(row, &result->rows) {
        if (fails(job, result, row)) {
            first = first ?: row;
            ++*count;
        }
    }
    return total_fails ? &result->total : first;
}

/* Padded, since text is aligned on the left. */
static const char *growth_text(arena *memory, const diff_row *row)
{
    double percent = 100 * (row->new - row->old) / row->old;
    if (row->old <= 0 || row->new <= 0)
        return row->new > 0 ? "    new" : row->old > 0 ? "   gone" : NULL;
    return arena_format(memory, "%+6.*f%%", fabs(percent) < 999.95, percent);
}

static void add_row(table *rows, const comparison *job, const diff *result, const diff_row *row)
{
    column_type cost = job->is_time ? COLUMN_SECONDS : job->is_exact ? COLUMN_COUNT : COLUMN_AMOUNT;
    const char *verdict = row->new > row->old ? "grew" : "shrank";
    table_put_text(rows, "name", NULL, 0, row->name);
    table_put_text(rows, "module", NULL, 0, row->module);
    table_put_number(rows, "old", "Old", cost, value_of(job, row->old));
    table_put_number(rows, "new", "New", cost, value_of(job, row->new));
    table_put_number(rows, "change", "Change", cost, value_of(job, row->new - row->old));
    table_put_text(rows, NULL, "", 0, growth_text(&rows->memory, row));
    table_put_number(rows, "margin", job->is_exact ? NULL : "Noise", cost | COLUMN_DIM,
                     value_of(job, row->margin));
    table_put_number(rows, "significant", NULL, COLUMN_FLAG, row->significant);
    table_put_number(rows, "fails", NULL, COLUMN_FLAG, fails(job, result, row));
    table_put_text(rows, NULL, "Verdict", 0, row->significant ? verdict : NULL);
    table_put_text(rows, NULL, "Module", COLUMN_ELASTIC | COLUMN_DIM | COLUMN_SPARE, row->module);
    table_put_text(rows, NULL, job->heading, COLUMN_ELASTIC, row->name);
    table_end_row(rows);
}

/* In text the total comes first. */
static table make_table(const comparison *job, const diff *result)
{
    table rows = {0};
    bool is_text = output_is_text(&job->options->output);
    add_row(&rows, job, result, &result->total);
    if (!is_text)
        table_clear(&rows);
    size_t count = result->rows.count;
    while (is_text && job->is_exact && count && !result->rows.items[count - 1].significant)
        count--;
    size_t shown = MIN(count, output_limit(&job->options->output));
    for (size_t i = 0; i < shown; i++)
        add_row(&rows, job, result, &result->rows.items[i]);
    rows.left_out = count - shown;
    return rows;
}

static void note_pace(comparison *job, const diff *result)
{
    static const double noticeable =
        1.2; /* Equal runs on a shared machine differ by nearly this. */
    double ratio = MAX(result->slowdown, 1 / result->slowdown);
    if (ratio >= noticeable)
        array_push(&job->notes,
                   arena_format(&job->memory,
                                "the machine was about %.0f%% slower during %s: recording both "
                                "again, one after the other, may show smaller changes",
                                round((ratio - 1) * 10) * 10,
                                job->opened[result->slowdown > 1 ? NEW : OLD].directory));
}

static void print_basis(comparison *job)
{
    const either_options *either = &job->options->either;
    if (!job->is_of_traces)
        print_line("Self costs in %s, sampled\n",
                   job->is_time ? "CPU time" : job->opened[OLD].run->event);
    else if (measures[either->cost].is_simulated && either->cost != MEASURE_BRANCH_MISSES)
        print_line("%s, %s: %s\n", measures[either->cost].heading, measure_basis(either->cost),
                   cache_flags_describe(&job->memory, &either->simulation.caches));
    else
        print_line("%s, %s\n", measures[either->cost].heading, measure_basis(either->cost));
}

static void print_text(comparison *job, const diff *result, const table *rows)
{
    arena *memory = &job->memory;
    for (size_t i = 0; i < SIDES; i++)
        print_prose("%s: %s, of %s", i == OLD ? "Old" : "New", job->directories[i],
                    job->commands[i]);
    print_basis(job);
    print_table(rows);
    if (!result->total.significant && !(result->rows.count && result->rows.items[0].significant))
        print_line("\nNo change%s.", job->is_exact ? "" : " is larger than its noise");
    print_blank();
    print_notes(&job->notes);
    const char *new = job->directories[NEW];
    if (!job->is_of_traces)
        next_command_print("sect view", job->directories[OLD], shell_path(memory, new),
                           KEEP_LOOKUP);
    else if (job->options->by == BY_FUNCTION && !job->options->either.trace.variable)
        next_command_print("sect annotate", new, "", "cost " KEEP_FILTERS KEEP_CACHES);
    else
        next_command_print("sect view", new, "", "type " KEEP_LOOKUP KEEP_CACHES);
}

static json_t *json_head(const comparison *job, const diff *result)
{
    json_t *head = json_object();
    json_put_text(head, job->is_of_traces ? "old_trace" : "old_recording", job->directories[OLD]);
    json_put_text(head, job->is_of_traces ? "new_trace" : "new_recording", job->directories[NEW]);
    if (job->is_of_traces)
        either_add_json(head, &job->options->either);
    else
        json_put_text(head, "event", job->opened[OLD].run->event);
    json_put_texts(head, "warnings", &job->warnings);
    json_put_texts(head, "notes", &job->notes);
    const diff_row *total = &result->total;
    size_t failures;
    json_put_number(head, "old", value_of(job, total->old));
    json_put_number(head, "new", value_of(job, total->new));
    json_put_number(head, "change", value_of(job, total->new - total->old));
    json_put_number(head, "margin", value_of(job, total->margin));
    json_put_flag(head, "significant", total->significant);
    json_put_flag(head, "failed", find_failures(job, result, &failures));
    json_put_number(head, "slowdown", result->slowdown);
    return head;
}

/* Says on stderr which rows fail --fail-above, and gives whether any does. */
static bool print_failure(comparison *job, const diff *result)
{
    size_t count;
    const diff_row *row = find_failures(job, result, &count);
    if (!row)
        return false;
    arena *memory = &job->memory;
    double percent = 100 * (row->new / row->old - 1);
    const char *growth =
        row->old <= 0
            ? "is new"
            : arena_format(memory, percent < 0.1 ? "grew by %.1g%%" : "grew by %.1f%%", percent);
    const char *others =
        count > 1 ? arena_format(memory, ", with %zu more row%s", count - 1, count > 2 ? "s" : "")
                  : "";
    fflush(stdout);
    message_print("%.200s %s, which fails --fail-above %g%%%s",
                  row == &result->total ? "the total" : row->name, growth,
                  100 * job->options->fail_above, others);
    return true;
}

int diff_print_comparison(comparison *job)
{
    const counted_side *counted = job->traces.sides;
    double drift = job->options->drift;
    diff result = job->is_of_traces ? diff_make(&counted[OLD].side, &counted[NEW].side, drift)
                                    : diff_make(&job->sides[OLD], &job->sides[NEW], drift);
    note_pace(job, &result);
    message_warnings(&job->warnings);
    table rows = make_table(job, &result);
    if (output_is_text(&job->options->output))
        print_text(job, &result, &rows);
    else
        output_print(&job->options->output, &rows, json_head(job, &result), "rows");
    bool failed = print_failure(job, &result);
    table_free(&rows);
    diff_free(&result);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
