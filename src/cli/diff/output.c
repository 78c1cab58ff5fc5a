#include "cli/diff/output.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/profile_fields.h"
#include "cli/common/shell.h"
#include "cli/diff/verdict.h"
#include "output/json.h"
#include "output/markdown.h"
#include "output/print.h"

static const char *const side_names[] = {"Old", "New"};

static const struct {
    const char *name, *phrase;
} pairings[] = {
    [PAIRING_TOGETHER] = {"together", "together"},
    [PAIRING_TURNS] = {"turns", "in short turns"},
    [PAIRING_SEQUENTIAL] = {"sequential", "one after the other"},
};

static double value_of(const comparison *job, double cost)
{
    return cost_unit_value(job->unit, cost);
}

/* Without noise, text leaves out the intervals and the rows that are equal. */
static bool is_exact(const comparison *job, const judgement *judged)
{
    return job->is_of_traces && !comparison_has_spread(job) && judged->method.drift == 0;
}

/* Padded, since text is aligned on the left. */
static const char *growth_text(arena *memory, const diff_row *row)
{
    double percent = 100 * (row->new - row->old) / row->old;
    if (row->old <= 0 || row->new <= 0)
        return row->new > 0 ? "    new" : row->old > 0 ? "   gone" : NULL;
    return arena_format(memory, "%+6.*f%%", fabs(percent) < 999.95, percent);
}

static void add_row(table *rows, const comparison *job, const judgement *judged,
                    const diff_row *row)
{
    bool exact = is_exact(job, judged);
    column_type cost =
        exact && job->unit == UNIT_COUNT ? COLUMN_COUNT : profile_cost_column(job->unit);
    const char *direction = row->new > row->old ? "grew" : "shrank";
    bool fails = comparison_has_gate(job) && judged->verdict == VERDICT_FAIL &&
                 diff_row_verdict(&judged->changes, row, job->options->gate) == VERDICT_FAIL;
    table_put_text(rows, "name", NULL, 0, row->name);
    table_put_text(rows, "module", NULL, 0, row->module);
    table_put_number(rows, "old", "Old", cost, value_of(job, row->old));
    table_put_number(rows, "new", "New", cost, value_of(job, row->new));
    table_put_number(rows, "change", "Change", cost, value_of(job, row->new - row->old));
    table_put_number(rows, NULL, exact ? NULL : "±", cost | COLUMN_DIM,
                     value_of(job, row->high - (row->new - row->old)));
    table_put_text(rows, NULL, "", 0, growth_text(&rows->memory, row));
    table_put_number(rows, "margin", NULL, cost, value_of(job, row->margin));
    table_put_number(rows, "significant", NULL, COLUMN_FLAG, row->significant);
    table_put_number(rows, "fails", NULL, COLUMN_FLAG, fails);
    table_put_number(rows, "low", NULL, cost, value_of(job, row->low));
    table_put_number(rows, "high", NULL, cost, value_of(job, row->high));
    table_put_text(rows, NULL, "Finding", 0, row->significant ? direction : NULL);
    table_put_text(rows, NULL, "Module", COLUMN_ELASTIC | COLUMN_DIM | COLUMN_SPARE, row->module);
    table_put_text(rows, NULL, job->heading, COLUMN_ELASTIC, row->name);
    table_end_row(rows);
}

/* In text the total comes first. */
static table make_table(const comparison *job, const judgement *judged)
{
    const diff *changes = &judged->changes;
    table rows = {0};
    bool is_text = output_is_text(&job->options->output);
    add_row(&rows, job, judged, &changes->total);
    if (!is_text)
        table_clear(&rows);
    size_t count = changes->rows.count;
    while (is_text && is_exact(job, judged) && count && !changes->rows.items[count - 1].significant)
        count--;
    size_t shown = MIN(count, output_limit(&job->options->output));
    for (size_t i = 0; i < shown; i++)
        add_row(&rows, job, judged, &changes->rows.items[i]);
    rows.left_out = count - shown;
    return rows;
}

/* A command for --run may start by setting a variable, whose value is as private as an argument. */
static const char *without_arguments(arena *memory, const char *command)
{
    size_t length = strcspn(command, " \t\n=");
    return command[length] == '=' ? "a command" : arena_copy(memory, command, length);
}

/* Markdown gets published, so it has no arguments, which may hold secrets. */
static const char *describe_side(comparison *job, unsigned side, bool is_public)
{
    arena *memory = &job->memory;
    const run_facts *first = job->facts[side].items;
    size_t others = job->facts[side].count - 1;
    const char *command = job->options->run ? job->commands[side] : first->command;
    if (is_public)
        command = arena_format(memory, "%s%s", without_arguments(memory, command),
                               first->is_partial ? " (traced in part)" : "");
    if (job->options->run)
        return command;
    return arena_format(memory, "%s%s, of %s", first->directory,
                        others ? arena_format(memory, " and %zu more", others) : "", command);
}

static const char *describe_cost(comparison *job)
{
    const either_options *either = &job->options->either;
    if (!job->is_of_traces)
        return arena_format(&job->memory, "Self costs in %s, sampled", job->cost_meaning);
    const char *basis = arena_format(&job->memory, "%s, %s", measures[either->cost].heading,
                                     measure_basis(either->cost));
    if (!measures[either->cost].is_simulated || either->cost == MEASURE_BRANCH_MISSES)
        return basis;
    return arena_format(&job->memory, "%s: %s", basis,
                        cache_flags_describe(&job->memory, &either->simulation.caches));
}

static const char *describe_noise(comparison *job, const judgement *judged)
{
    arena *memory = &job->memory;
    const char *source = job->is_of_traces ? "exact counts" : "sampling error";
    if (job->options->run && comparison_has_spread(job))
        source = arena_format(memory, "%zu pairs, run %s for %.0f s", job->sides[OLD].count,
                              pairings[job->pairing].phrase, ceil(job->elapsed_ns / NS_PER_SECOND));
    else if (comparison_has_spread(job))
        source = arena_format(memory, "the spread of %zu old and %zu new runs",
                              job->sides[OLD].count, job->sides[NEW].count);
    if (judged->method.drift > 0)
        source = arena_format(memory, "%s, and an allowance of %g%% for drift", source,
                              100 * judged->method.drift);
    return arena_format(memory, "95%% intervals from %s", source);
}

static const char *describe_outcome(comparison *job, const judgement *judged)
{
    arena *memory = &job->memory;
    const diff *changes = &judged->changes;
    const diff_row *total = &changes->total;
    bool any = total->significant || (changes->rows.count && changes->rows.items[0].significant);
    if (is_exact(job, judged) || total->old <= 0)
        return any ? NULL : "No change.";
    return arena_format(memory, "The total changed by %s (%s to %s).%s",
                        verdict_part_of_total(memory, changes, total->new - total->old),
                        verdict_part_of_total(memory, changes, total->low),
                        verdict_part_of_total(memory, changes, total->high),
                        any ? "" : " No change is larger than its noise.");
}

/* The filter that takes the function or phase that surely grew most, or "". Rows in parentheses
 * stand for none. After a gain in all, what is left matters more than what grew. */
static const char *filter_on_growth(comparison *job, const diff *changes)
{
    bool is_phase = job->options->by == BY_PHASE;
    bool has_shrunk = changes->total.significant && changes->total.new < changes->total.old;
    if (has_shrunk || (!is_phase && job->options->by != BY_FUNCTION))
        return "";
    arena *memory = &job->memory;
    array_each(row, &changes->rows)
        if (row->significant && row->new > row->old && * row->name != '(')
            return arena_format(
                memory, " --%s %s", is_phase ? "phase" : "function",
                shell_word(memory, is_phase ? row->name : next_command_name(memory, row->name)));
    return "";
}

/* To the user's lines in the new run. */
static void print_next_command(comparison *job, const diff *changes)
{
    const diff_options *options = job->options;
    if (options->run && !options->save)
        return;
    arena *memory = &job->memory;
    const char *new = job->facts[NEW].items[0].directory;
    const char *more = arena_format(memory, NEXT_OWN_LINES "%s", filter_on_growth(job, changes));
    if (!job->is_of_traces) {
        next_command_print("sect report", new, more, KEEP_FILTERS);
        return;
    }
    static const char *const orders[MEASURE_COUNT] = {[MEASURE_INSTRUCTIONS] = "instructions",
                                                      [MEASURE_ACCESSES] = "accesses",
                                                      [MEASURE_READS] = "accesses",
                                                      [MEASURE_WRITES] = "accesses",
                                                      [MEASURE_D1_MISSES] = "d1-misses",
                                                      [MEASURE_LL_MISSES] = "ll-misses",
                                                      [MEASURE_I1_MISSES] = "i1-misses",
                                                      [MEASURE_BRANCH_MISSES] = "branch-misses"};
    next_command_print("sect-mem report", new,
                       arena_format(memory, "%s --sort %s", more, orders[options->either.cost]),
                       "function variable type " KEEP_OWNERS KEEP_SPAN KEEP_CACHES);
}

static void print_text(comparison *job, const judgement *judged, const table *rows)
{
    for (unsigned side = 0; side < SIDES; side++)
        print_prose("%s: %s", side_names[side], describe_side(job, side, false));
    print_line("%s", describe_cost(job));
    if (!is_exact(job, judged))
        print_prose("%s", describe_noise(job, judged));
    print_blank();
    print_table(rows);
    print_blank();
    const char *outcome = describe_outcome(job, judged);
    if (outcome)
        print_prose("%s", outcome);
    /* The reason for any other verdict goes to stderr. */
    if (comparison_has_gate(job))
        print_prose("Verdict: %s%s%s", verdict_name(judged->verdict),
                    judged->verdict == VERDICT_PASS ? ", since " : "",
                    judged->verdict == VERDICT_PASS ? judged->reason : "");
    print_notes(&job->notes);
    print_next_command(job, &judged->changes);
}

static void print_markdown_verdict(diff_verdict verdict, const char *reason)
{
    arena memory = {0};
    print_line("**sect diff: %s.** %s\n", verdict_name(verdict), markdown_code(&memory, reason));
    arena_free(&memory);
}

static void print_markdown(comparison *job, const judgement *judged, const table *rows)
{
    arena *memory = &job->memory;
    if (comparison_has_gate(job))
        print_markdown_verdict(judged->verdict, judged->reason);
    const char *outcome = describe_outcome(job, judged);
    if (outcome)
        print_line("%s\n", outcome);
    markdown_print_table(rows);
    print_blank();
    for (unsigned side = 0; side < SIDES; side++)
        print_line("- %s: %s", side_names[side],
                   markdown_code(memory, describe_side(job, side, true)));
    print_line("- %s", markdown_text(memory, describe_cost(job)));
    if (!is_exact(job, judged))
        print_line("- %s", describe_noise(job, judged));
    array_each(warning, &job->warnings)
        print_line("- Warning: %s", markdown_code(memory, *warning));
    array_each(note, &job->notes)
        print_line("- Note: %s", markdown_text(memory, *note));
}

static void put_verdict(json_t *head, diff_verdict verdict, const char *reason)
{
    json_put_text(head, "verdict", verdict_name(verdict));
    json_put_text(head, "reason", reason);
}

static void put_inputs(json_t *head, const comparison *job)
{
    const diff_options *options = job->options;
    json_put_text(head, "old_command", job->commands[OLD]);
    json_put_text(head, "new_command", job->commands[NEW]);
    if (!options->run || options->save) {
        json_put_text(head, job->is_of_traces ? "old_trace" : "old_recording",
                      job->facts[OLD].items[0].directory);
        json_put_text(head, job->is_of_traces ? "new_trace" : "new_recording",
                      job->facts[NEW].items[0].directory);
    }
    if (job->is_of_traces)
        either_add_json(head, &options->either);
    else
        json_object_update_new(head, json_pack("{so ss ss}", "event", table_json_string(job->event),
                                               "cost", job->cost_name, "unit",
                                               cost_unit_name(job->unit)));
    json_put_count(head, "old_runs", job->sides[OLD].count);
    json_put_count(head, "new_runs", job->sides[NEW].count);
    if (options->run)
        json_put_text(head, "pairing", pairings[job->pairing].name);
}

static json_t *json_head(const comparison *job, const judgement *judged)
{
    json_t *head = json_object();
    put_inputs(head, job);
    json_put_number(head, "drift", judged->method.drift);
    json_put_texts(head, "warnings", &job->warnings);
    json_put_texts(head, "notes", &job->notes);
    const diff_row *total = &judged->changes.total;
    json_put_number(head, "old", value_of(job, total->old));
    json_put_number(head, "new", value_of(job, total->new));
    json_put_number(head, "change", value_of(job, total->new - total->old));
    json_put_number(head, "low", value_of(job, total->low));
    json_put_number(head, "high", value_of(job, total->high));
    json_put_number(head, "margin", value_of(job, total->margin));
    json_put_flag(head, "significant", total->significant);
    json_put_flag(head, "failed", judged->verdict == VERDICT_FAIL);
    if (comparison_has_gate(job))
        put_verdict(head, judged->verdict, judged->reason);
    return head;
}

static int conclude(diff_verdict verdict, const char *reason)
{
    fflush(stdout);
    if (verdict != VERDICT_PASS)
        message_print("%s%s", verdict == VERDICT_FAIL ? "" : "inconclusive: ", reason);
    return verdict_exit_status(verdict);
}

/* Drift between two batches of runs is not in the spread of either. */
static void note_batches(comparison *job)
{
    uint64_t first[SIDES] = {UINT64_MAX, UINT64_MAX}, last[SIDES] = {0};
    for (unsigned side = 0; side < SIDES; side++) {
        array_each(run, &job->facts[side]) {
            first[side] = MIN(first[side], run->start_wall_ns);
            last[side] = MAX(last[side], run->start_wall_ns);
        }
    }
    if (job->drifts && comparison_has_spread(job) && isnan(job->options->drift) &&
        (last[OLD] < first[NEW] || last[NEW] < first[OLD]))
        array_push(&job->notes, "one side was recorded before the other, so their spread may not "
                                "show how the machine drifted in between: alternate them");
}

int diff_print_comparison(comparison *job)
{
    judgement judged = verdict_judge(job);
    note_batches(job);
    if (judged.doubt && judged.doubt != judged.reason)
        array_push(&job->warnings, judged.doubt);
    message_warnings(&job->warnings);
    table rows = make_table(job, &judged);
    if (job->options->markdown)
        print_markdown(job, &judged, &rows);
    else if (output_is_text(&job->options->output))
        print_text(job, &judged, &rows);
    else
        output_print(&job->options->output, &rows, json_head(job, &judged), "rows");
    table_free(&rows);
    diff_free(&judged.changes);
    return conclude(judged.verdict, judged.reason);
}

int diff_print_no_comparison(const comparison *job, const char *reason)
{
    if (!comparison_has_gate(job))
        return message_error(EXIT_FAILURE, "%s", reason);
    if (job->options->markdown)
        print_markdown_verdict(VERDICT_INCONCLUSIVE, reason);
    if (job->options->output.json) {
        json_t *head = json_pack("{sb}", "failed", false);
        put_verdict(head, VERDICT_INCONCLUSIVE, reason);
        json_print_table(head, "rows", &(table){0});
    }
    return conclude(VERDICT_INCONCLUSIVE, reason);
}
