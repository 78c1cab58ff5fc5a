/* sect-mem what-if: the misses that another layout of the data would have. */
#include <math.h>
#include <string.h>

#include "analysis/memory/layout/what_if.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/mem/commands.h"
#include "cli/mem/layout_advice.h"
#include "cli/mem/question.h"
#include "output/json.h"
#include "output/print.h"

typedef struct {
    question asked;
    flag_list typed[CHANGE_KINDS];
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
    CACHE_FLAGS(AT(asked.caches)),
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    OUTPUT_FLAGS(AT(asked.output)),
    TRACE_NAME_FLAGS(AT(asked.trace)),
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

static void put_change(table *rows, const char *key, uint64_t before, uint64_t after)
{
    double change = before ? ((double)after - (double)before) / (double)before : NAN;
    table_put_number(rows, key, NULL, COLUMN_SHARE, change);
    table_put_text(rows, NULL, " Change", 0,
                   before ? arena_format(&rows->memory, "%+6.1f%%", 100 * change) : NULL);
}

static void add_row(table *rows, const what_if *result, const scenario *plan)
{
    table_put_number(rows, NULL, "#", COLUMN_ID | COLUMN_DIM, rows->rows.count + 1);
    table_put_number(rows, "d1_misses", "D1 misses", COLUMN_COUNT, plan->misses.d1);
    put_change(rows, "d1_change", result->unchanged.d1, plan->misses.d1);
    table_put_number(rows, "ll_misses", "LL misses", COLUMN_COUNT, plan->misses.ll);
    put_change(rows, "ll_change", result->unchanged.ll, plan->misses.ll);
    table_put_text(rows, "name", "What if you", COLUMN_ELASTIC,
                   layout_advice_summary(&rows->memory, plan));
    table_put_text(rows, "flags", NULL, 0, layout_advice_flags(&rows->memory, plan));
    table_put_text(rows, "advice", NULL, 0, layout_advice_words(&rows->memory, plan));
    table_end_row(rows);
}

static void print_advice(arena *memory, const scenario *plan, size_t number)
{
    const char *lead = arena_format(memory, "%zu. ", number);
    int indent = (int)strlen(lead);
    char *rest = arena_string(memory, layout_advice_words(memory, plan));
    print_blank();
    for (const char *line; (line = strsep(&rest, "\n")); lead = "")
        print_prose("%*s%s", indent, lead, line);
    print_line("%*sReplay: %s", indent, "", layout_advice_flags(memory, plan));
}

static void print_totals(arena *memory, const trace_input *opened, const cache_setup *caches,
                         const what_if *result)
{
    print_prose("%s: %s D1 misses and %s LL misses as it is\nCaches: %s\n",
                trace_input_is_filtered(opened) ? "Selected, simulated" : "Simulated",
                table_count_text(memory, result->unchanged.d1),
                table_count_text(memory, result->unchanged.ll),
                cache_flags_describe(memory, caches));
}

static void print_conclusion(question *asked, const what_if *result)
{
    table *rows = &asked->rows;
    for (size_t i = 0; i < rows->rows.count; i++)
        print_advice(&rows->memory, &result->scenarios.items[i], i + 1);
    if (rows->rows.count) {
        if (result->left_out)
            print_line("\n%zu more may help: -n 0 replays them all.", result->left_out);
        print_line("\nNext: change the source, trace it again, and check with sect-mem report");
        return;
    }
    if (result->tried)
        print_prose("Nothing helps: no change of layout saves enough to matter (%zu tried).",
                    result->tried);
    else
        print_prose(
            "Nothing helps: no named variable that misses much has conflicts, or fields to move.");
    if (2 * result->unnamed_misses > result->unchanged.d1)
        print_prose("Most misses are in data with no name, which cannot be moved here: %s.",
                    trace_input_lost_names(&asked->opened) ? "see the warning above"
                                                           : "build with -g");
    else
        print_line("What is left to change is the order of the accesses, or the amount of data.");
    question_print_next(asked, "report", "--by line");
}

static void print_result(question *asked, const cache_setup *caches, const what_if *result)
{
    bool is_text = question_begin_answer(asked);
    add_row(&asked->rows, result, &(scenario){0});
    table_clear(&asked->rows);
    array_each(plan, &result->scenarios)
        add_row(&asked->rows, result, plan);
    if (is_text)
        print_totals(&asked->rows.memory, &asked->opened, caches, result);
    json_t *head =
        question_json_head(&asked->opened, caches,
                           json_pack("{s:I, s:I}", "d1_misses", (json_int_t)result->unchanged.d1,
                                     "ll_misses", (json_int_t)result->unchanged.ll));
    json_put_count(head, "tried", result->tried);
    json_put_count(head, "not_replayed", result->left_out);
    output_print(&asked->output, &asked->rows, head, "rows");
    if (is_text)
        print_conclusion(asked, result);
}

static void parse_changes(change_list *changes, what_if_options *options)
{
    question *asked = &options->asked;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        array_each(typed, &options->typed[kind])
            if (!change_parse(kind, *typed, &asked->rows.memory,
                              array_push(changes, (layout_change){0}), &asked->why))
                usage_error("%s", asked->why.text);
}

/* Each row costs a simulation of the whole trace, so there are few unless -n asks for more. */
static size_t count_wanted(const question *asked)
{
    enum { USUAL_ROWS = 4 };
    return asked->output.limit == UINT64_MAX ? USUAL_ROWS
                                             : MAX(output_limit(&asked->output), USUAL_ROWS);
}

int mem_what_if_command(int argc, char **argv)
{
    what_if_options options = {.asked = QUESTION_DEFAULTS};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    change_list changes = {0};
    parse_changes(&changes, &options);
    cache_setup caches = cache_flags_read(&asked->caches);
    replay_source *source = &asked->opened.source;
    what_if result = {0};
    bool done = question_open(asked, NAME_FIELDS) &&
                (changes.count
                     ? what_if_replay(&result, source, &caches, &changes, &asked->why)
                     : what_if_search(&result, source, &caches, count_wanted(asked), &asked->why));
    if (done)
        print_result(asked, &caches, &result);
    what_if_free(&result);
    array_free(&changes);
    return question_end(asked, done);
}
