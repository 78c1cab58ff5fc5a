/* sect-mem what-if: the misses that another layout of the data would have. */
#include "analysis/memory/layout/what_if.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "cli/common/prose.h"
#include "cli/mem/commands.h"
#include "cli/mem/layout_advice.h"
#include "cli/mem/question.h"

typedef struct {
    question_options shared;
    flag_list typed[CHANGE_KINDS];

    /* From prepare(). */
    change_list changes;
    cache_setup caches;
    arena memory;
} what_if_options;

#define AT(field) offsetof(what_if_options, field)

static const flag flags[] = {
    {"move", 0, FLAG_LIST, AT(typed[CHANGE_MOVE]), "NAME=BYTES", "start a variable later"},
    {"stagger", 0, FLAG_LIST, AT(typed[CHANGE_STAGGER]), "NAME=BYTES",
     "move each block by so much more than the last"},
    {"pad", 0, FLAG_LIST, AT(typed[CHANGE_PAD]), "NAME=BYTES", "lengthen each element"},
    {"pad-rows", 0, FLAG_LIST, AT(typed[CHANGE_PAD_ROWS]), "NAME=BYTES[:ROW]",
     "lengthen each row, or each ROW bytes"},
    {"reorder", 0, FLAG_LIST, AT(typed[CHANGE_REORDER]), "NAME=A,B", "put these fields first"},
    {"split", 0, FLAG_LIST, AT(typed[CHANGE_SPLIT]), "NAME[=A,B/C]",
     "make an array of each field, or of each group"},
    CACHE_FLAGS(AT(shared.caches)),
    TRACE_FILTER_FLAGS(AT(shared.trace)),
    OUTPUT_FLAGS(AT(shared.output)),
    TRACE_NAME_FLAGS(AT(shared.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Replays a trace with its data laid out differently, and shows the change in misses.\n"
        "The changes that are given apply together. With none, it tries the likely ones\n"
        "and ranks them.\n",
    .examples = "sect-mem what-if\n"
                "sect-mem what-if app.trace --split particles=x,y,z\n"
                "sect-mem what-if app.trace --pad-rows grid=64 --move table=2K\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static const table_column columns[] = {
    {NULL, "#", COLUMN_ID, COLUMN_DIM},
    {"d1_misses", "D1 misses", COLUMN_COUNT, 0},
    {"d1_change", NULL, COLUMN_SHARE, 0},
    {NULL, " Change", COLUMN_TEXT, 0},
    {"ll_misses", "LL misses", COLUMN_COUNT, 0},
    {"ll_change", NULL, COLUMN_SHARE, 0},
    {NULL, " Change", COLUMN_TEXT, 0},
    {"name", "What if you", COLUMN_TEXT, COLUMN_ELASTIC},
    {"flags", NULL, COLUMN_TEXT, 0},
    {"advice", NULL, COLUMN_TEXT, 0},
};

static table_cell *fill_level(arena *memory, table_cell *cell, uint64_t before, uint64_t after)
{
    double change = before ? ((double)after - (double)before) / (double)before : NAN;
    *cell++ = cell_count(after);
    *cell++ = cell_number(change);
    *cell++ = cell_text(before ? arena_format(memory, "%+6.1f%%", 100 * change) : NULL);
    return cell;
}

static void fill_table(table *out, const what_if *result, size_t limit)
{
    table_add_columns(out, columns, COUNT_OF(columns));
    for (size_t i = 0; i < MIN(result->scenarios.count, limit); i++) {
        const scenario *plan = &result->scenarios.items[i];
        table_cell *cell = table_add_row(out);
        *cell++ = cell_number((double)i + 1);
        cell = fill_level(&out->memory, cell, result->unchanged.d1, plan->misses.d1);
        cell = fill_level(&out->memory, cell, result->unchanged.ll, plan->misses.ll);
        *cell++ = cell_text(layout_advice_summary(&out->memory, plan));
        *cell++ = cell_text(layout_advice_flags(&out->memory, plan));
        *cell = cell_text(layout_advice_words(&out->memory, plan));
    }
}

static void print_advice(arena *memory, const scenario *plan, size_t number)
{
    const char *lead = arena_format(memory, "%zu. ", number);
    int indent = (int)strlen(lead);
    char *rest = arena_string(memory, layout_advice_words(memory, plan));
    putchar('\n');
    for (const char *line; (line = strsep(&rest, "\n")); lead = "")
        prose_print("%*s%s", indent, lead, table_printable(memory, line));
    printf("%*sReplay: %s\n", indent, "", layout_advice_flags(memory, plan));
}

static void print_totals(arena *memory, const trace_input *opened, const cache_setup *caches,
                         const what_if *result)
{
    puts(trace_input_command(memory, opened));
    prose_print("%s: %s D1 misses and %s LL misses as it is\nCaches: %s\n",
                trace_input_is_filtered(opened) ? "Selected, simulated" : "Simulated",
                table_count_text(memory, result->unchanged.d1),
                table_count_text(memory, result->unchanged.ll),
                cache_flags_describe(memory, caches));
}

static void print_conclusion(const what_if_options *options, const trace_input *opened,
                             const what_if *result, table *rows)
{
    for (size_t i = 0; i < rows->rows.count; i++)
        print_advice(&rows->memory, &result->scenarios.items[i], i + 1);
    if (rows->rows.count) {
        puts("\nNext: change the source, trace it again, and check with sect-mem report");
        return;
    }
    if (result->tried)
        prose_print("Nothing helps: no change of layout saves enough to matter (%zu tried).",
                    result->tried);
    else
        prose_print(
            "Nothing helps: no named variable that misses much has conflicts, or fields to move.");
    if (2 * result->unnamed_misses > result->unchanged.d1)
        prose_print("Most misses are in data with no name, which cannot be moved here: %s.",
                    question_lost_names(opened) ? "see the warning above" : "build with -g");
    else
        puts("What is left to change is the order of the accesses, or the amount of data.");
    question_print_next("report", "--by line", opened, &options->shared);
}

static void print_result(const what_if_options *options, trace_input *opened, const what_if *result)
{
    const cache_setup *caches = &options->caches;
    trace_input_print_warnings(opened);
    table rows = {0};
    fill_table(&rows, result, output_limit(&options->shared.output));
    if (output_is_text(&options->shared.output))
        print_totals(&rows.memory, opened, caches, result);
    json_t *head =
        question_json_head(opened, caches,
                           json_pack("{s:I, s:I}", "d1_misses", (json_int_t)result->unchanged.d1,
                                     "ll_misses", (json_int_t)result->unchanged.ll));
    json_object_set_new(head, "tried", json_integer((json_int_t)result->tried));
    output_print(&options->shared.output, &rows, result->scenarios.count, head);
    if (output_is_text(&options->shared.output))
        print_conclusion(options, opened, result, &rows);
    table_free(&rows);
}

static bool prepare(void *context, trace_naming *naming, failure *why)
{
    what_if_options *options = context;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        array_each(typed, &options->typed[kind])
            if (!change_parse(kind, *typed, &options->memory,
                              array_push(&options->changes, (layout_change){0}), why))
                return false;
    *naming = options->changes.count ? NAME_VARIABLES : NAME_FIELDS;
    return cache_flags_read(&options->shared.caches, &options->caches, why);
}

static bool answer(const void *context, trace_input *opened, failure *why)
{
    const what_if_options *options = context;
    what_if result;
    bool done =
        options->changes.count
            ? what_if_replay(&result, &opened->source, &options->caches, &options->changes, why)
            : what_if_search(&result, &opened->source, &options->caches, why);
    if (done)
        print_result(options, opened, &result);
    what_if_free(&result);
    return done;
}

int mem_what_if_command(int argc, char **argv)
{
    what_if_options options = {.shared = QUESTION_DEFAULTS};
    int status = question_ask(&(question){&syntax, prepare, answer}, argc, argv, &options.shared);
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        array_free(&options.typed[kind]);
    array_free(&options.changes);
    arena_free(&options.memory);
    return status;
}
