/* sect-mem what-if: the misses that another layout of the data would have. */
#include "analysis/memory/layout/what_if.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "cli/mem/commands.h"
#include "cli/mem/layout_advice.h"
#include "cli/mem/memory_table.h"
#include "cli/mem/next_step.h"
#include "cli/message.h"
#include "cli/output_flags.h"

typedef struct {
    flag_list changes[CHANGE_KINDS];
    output_options output;
    cache_options caches;
    trace_options trace;
} what_if_options;

#define AT(field) offsetof(what_if_options, field)

static const flag flags[] = {
    {"move", 0, FLAG_LIST, AT(changes[CHANGE_MOVE]), "NAME=BYTES", "start a variable later"},
    {"stagger", 0, FLAG_LIST, AT(changes[CHANGE_STAGGER]), "NAME=BYTES",
     "move each block by so much more than the last"},
    {"pad", 0, FLAG_LIST, AT(changes[CHANGE_PAD]), "NAME=BYTES", "lengthen each element"},
    {"pad-rows", 0, FLAG_LIST, AT(changes[CHANGE_PAD_ROWS]), "NAME=BYTES[:ROW]",
     "lengthen each row, or each ROW bytes"},
    {"reorder", 0, FLAG_LIST, AT(changes[CHANGE_REORDER]), "NAME=A,B", "put these fields first"},
    {"split", 0, FLAG_LIST, AT(changes[CHANGE_SPLIT]), "NAME[=A,B/C]",
     "make an array of each field, or of each group"},
    CACHE_FLAGS(AT(caches)),
    TRACE_FILTER_FLAGS(AT(trace)),
    OUTPUT_FLAGS(AT(output)),
    TRACE_NAME_FLAGS(AT(trace)),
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
    int indent = printf("\n%zu. ", number) - 1;
    for (const char *line = layout_advice_words(memory, plan); *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        printf("%s\n%*s", table_printable(memory, arena_copy(memory, line, length)), indent, "");
        line += length;
    }
    printf("Replay: %s\n", layout_advice_flags(memory, plan));
}

static void print_totals(arena *memory, const trace_input *opened, const cache_setup *caches,
                         const what_if *result)
{
    printf("%s\n%s: %s D1 misses and %s LL misses as it is\nCaches: %s\n\n",
           trace_input_command(memory, opened),
           trace_input_is_filtered(opened) ? "Selected, simulated" : "Simulated",
           table_count_text(memory, result->unchanged.d1),
           table_count_text(memory, result->unchanged.ll), cache_flags_describe(memory, caches));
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
        printf("Nothing helps: no change of layout saves enough to matter (%zu tried).\n",
               result->tried);
    else
        puts("Nothing helps: no named variable that misses much has conflicts, or fields to move.");
    if (2 * result->unnamed_misses > result->unchanged.d1)
        puts("Most misses are in data with no name, which cannot be moved here: build with -g.");
    else
        puts("What is left to change is the order of the accesses, or the amount of data.");
    next_step_print("report", "--by line", opened, &options->caches, &options->trace);
}

static void print_result(const what_if_options *options, trace_input *opened,
                         const cache_setup *caches, const what_if *result)
{
    trace_input_print_warnings(opened);
    table rows = {0};
    fill_table(&rows, result, output_limit(&options->output));
    if (output_is_text(&options->output))
        print_totals(&rows.memory, opened, caches, result);
    json_t *head = memory_table_json_head(opened, caches,
                                          json_pack("{s:I, s:I}", "d1_misses",
                                                    (json_int_t)result->unchanged.d1, "ll_misses",
                                                    (json_int_t)result->unchanged.ll));
    json_object_set_new(head, "tried", json_integer((json_int_t)result->tried));
    output_print(&options->output, &rows, result->scenarios.count, head);
    if (output_is_text(&options->output))
        print_conclusion(options, opened, result, &rows);
    table_free(&rows);
}

static bool read_options(const what_if_options *options, arena *memory, change_list *changes,
                         cache_setup *caches, failure *why)
{
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        array_each(typed, &options->changes[kind])
            if (!change_parse(kind, *typed, memory, array_push(changes, (layout_change){0}), why))
                return false;
    return output_check(&options->output, why) && trace_input_check(&options->trace, why) &&
           cache_flags_read(&options->caches, caches, why);
}

static bool run_what_if(const what_if_options *options, const char *operand,
                        const change_list *changes, const cache_setup *caches, failure *why)
{
    trace_input opened;
    what_if result = {0};
    bool done = trace_input_open(&opened, operand, &options->trace,
                                 changes->count ? NAME_VARIABLES : NAME_FIELDS, why) &&
                (changes->count ? what_if_replay(&result, &opened.source, caches, changes, why)
                                : what_if_search(&result, &opened.source, caches, why));
    if (done)
        print_result(options, &opened, caches, &result);
    what_if_free(&result);
    trace_input_close(&opened);
    return done;
}

int mem_what_if_command(int argc, char **argv)
{
    what_if_options options = {.output = OUTPUT_DEFAULTS};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    arena memory = {0};
    change_list changes = {0};
    cache_setup caches;
    failure why;
    int status = !read_options(&options, &memory, &changes, &caches, &why) ? EXIT_USAGE
                 : run_what_if(&options, operand, &changes, &caches, &why) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        array_free(&options.changes[kind]);
    array_free(&changes);
    arena_free(&memory);
    trace_input_free_options(&options.trace);
    return status == EXIT_SUCCESS ? status : message_error(status, "%s", why.text);
}
