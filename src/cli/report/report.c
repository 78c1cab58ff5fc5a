/* sect report: one view of a recording, as text, JSON or CSV. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/data/view.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/heap_summary.h"
#include "cli/common/input.h"
#include "cli/common/leading_waits.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/output_flags.h"
#include "cli/common/overview.h"
#include "cli/common/profile_table.h"
#include "cli/report/next.h"
#include "output/json.h"
#include "output/print.h"

enum { COMMAND_WIDTH = 100, OWN_ROWS = 10 };

typedef struct {
    unsigned by, tree, sort;
    profile_filter filter;
    double min_share;
    bool collapse;
    output_options output;
    lookup_options lookup;
} report_options;

#define AT(field) offsetof(report_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), PROFILE_VIEW_NAMES, "what a row is (default: function)"},
    {"tree", 0, FLAG_CHOICE, AT(tree), "top-down|bottom-up",
     "show a tree of calls, or with --by process of processes"},
    {"collapse-recursion", 0, FLAG_SWITCH, AT(collapse), NULL,
     "show a function once on each path of a call tree"},
    COST_FLAG(AT(filter.cost)),
    FILTER_FLAGS(AT(filter)),
    {"sort", 0, FLAG_CHOICE, AT(sort), PROFILE_ORDER_NAMES, "the order of rows (default: self)"},
    {"min-share", 0, FLAG_SHARE, AT(min_share), "PERCENT",
     "leave out a tree's smaller branches (default: 1% in text)"},
    OUTPUT_FLAGS(AT(output)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING]",
    .max_operands = 1,
    .description = "Shows where a recording's time went. With no recording named, it takes the\n"
                   "newest in the current directory.\n",
    .examples = "sect report\n"
                "sect report app.sect --own --by line\n"
                "sect report app.sect --by line --function parse\n"
                "sect report app.sect --cost wait --by reason\n"
                "sect report job.sect --by rank --function solve\n"
                "sect report --tree bottom-up --phase load --from 1s --to 2s\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static profile_query make_query(const report_options *options)
{
    bool is_text = output_is_text(&options->output), is_sorted = options->sort != NOT_CHOSEN;
    bool has_parents = options->by == VIEW_PROCESS || options->by == VIEW_PHASE;
    bool as_tree =
        options->tree == 0 ? has_parents : options->by == VIEW_PHASE && is_text && !is_sorted;
    bool is_tree = options->tree != NOT_CHOSEN && !(has_parents && options->tree == 0);
    if (is_tree && options->by != NOT_CHOSEN && options->by != VIEW_FUNCTION)
        usage_error("a call tree is of functions: give either --tree or --by, or --tree top-down "
                    "with --by process");
    if (options->tree != NOT_CHOSEN && is_sorted && options->sort != ORDER_TOTAL)
        usage_error("a tree is sorted by total: leave out --sort");
    if (!is_tree && options->collapse)
        usage_error("--collapse-recursion shapes a call tree: add --tree");
    if (!is_tree && !isnan(options->min_share))
        usage_error("--min-share prunes a call tree: add --tree, or use --limit");
    output_check(&options->output);
    input_check_filter(&options->filter);
    double usual_share = is_text ? 0.01 : 0;
    return (profile_query){
        .view = is_tree                     ? VIEW_TOP_DOWN + options->tree
                : options->by == NOT_CHOSEN ? VIEW_FUNCTION
                                            : options->by,
        .order = options->sort == NOT_CHOSEN ? ORDER_SELF : options->sort,
        .filter = options->filter,
        .min_share = isnan(options->min_share) ? usual_share : options->min_share,
        .with_spreads = true,
        .as_tree = as_tree,
        .without_runtime = is_text,
        .collapses_recursion = options->collapse,
    };
}

/* Views that name no function need no DWARF. */
static symbols_detail detail_for(const profile_query *query)
{
    if (query->view == VIEW_LINE || query->view == VIEW_LOCK || query->view == VIEW_DATA ||
        (query->filter.function && strchr(query->filter.function, '.')))
        return SYMBOLS_LINES;
    bool names_functions = query->view == VIEW_FUNCTION || query->view >= VIEW_TOP_DOWN;
    return names_functions || query->filter.function ? SYMBOLS_INLINES : SYMBOLS_TABLES;
}

typedef struct {
    const report_options *options;
    input opened;
    profile_query query;
    profile result;
    own_lines own;
    leading_waits waits;
    heap_summary heap;
} report;

static json_t *json_head(const report *page)
{
    const profile *result = &page->result;
    const recording *run = result->run;
    json_t *head = json_object();
    json_put_text(head, "recording", page->opened.directory);
    json_put_text(head, "command", recording_first_process(run)->command);
    input_put_cost(head, result->cost);
    json_put_text(head, "source", recording_source(run));
    if (!result->lacks_event)
        json_put_number(head, "total", profile_cost_value(result->cost, result->total.cost));
    json_put_number(head, "margin", profile_margin(result, &result->total));
    if (result->cost->has_system)
        json_put_number(head, "system", profile_cost_value(result->cost, result->total.system));
    json_put_number(head, "started", (double)run->start_wall_ns / NS_PER_SECOND);
    json_put_number(head, "wall", (double)run->duration_ns / NS_PER_SECOND);
    json_put_count(head, "samples", llround(result->total.samples));
    json_put_count(head, "lost", run->lost);
    json_put_flag(head, "complete", run->complete);
    if (result->rank_count)
        json_put_count(head, "ranks", result->rank_count);
    json_put_number(head, "whole_stacks", result->whole_stacks);
    json_put_texts(head, "warnings", &page->opened.warnings);
    json_put_texts(head, "notes", &result->notes);
    return head;
}

static void print_data(const report *page, size_t limit)
{
    table rows = {0};
    profile_table_fill(&rows, &page->result, LAYOUT_DATA, limit);
    output_print(&page->options->output, &rows, json_head(page), "rows");
    table_free(&rows);
}

static bool is_filtered(const profile_filter *filter)
{
    return filter->phase || filter->thread || filter->process || filter->rank || filter->module ||
           filter->function || filter->from_ns || filter->to_ns != NOT_GIVEN ||
           filter->cpu != NOT_GIVEN;
}

static void print_text(report *page, size_t limit)
{
    const profile *result = &page->result;
    arena memory = {0};
    print_prose("%s\n%s", overview_command(&memory, result->run, COMMAND_WIDTH),
                overview_usage(&memory, result->run));
    if (page->heap.is_recorded) {
        heap_summary_print(&page->heap, MIN(OWN_ROWS, limit), printer_for(stdout));
        print_blank();
    }
    if (page->waits.leads) {
        leading_waits_print(&page->waits, MIN(OWN_ROWS, limit), printer_for(stdout));
        print_blank();
    }
    print_prose("%s%s\n", is_filtered(&page->query.filter) ? "Selected: " : "",
                overview_total(&memory, result));
    if (page->own.leads) {
        own_lines_print(&page->own, MIN(OWN_ROWS, limit), printer_for(stdout));
        print_blank();
    }
    if (result->rows.count)
        profile_table_print(result, LAYOUT_TEXT, limit, printer_for(stdout));
    else
        print_line("%s",
                   result->view == VIEW_PHASE && !result->has_costs ? "No phases." : "No samples.");

    if (result->notes.count || !result->run->sections_only)
        print_blank();
    print_notes(&result->notes);
    const char *next_flags = heap_summary_next(&page->heap)
                                 ?: page->waits.leads ? leading_waits_next(&page->waits, &memory)
                                                      : NULL;
    if (next_flags)
        next_command_print("sect report", page->opened.directory, next_flags, KEEP_LOOKUP);
    else
        report_print_next(&page->opened, result, &page->own);
    arena_free(&memory);
}

static void print_report(report *page)
{
    input_print_warnings(&page->opened);
    input_add_hints(&page->opened, &page->result);

    const report_options *options = page->options;
    bool is_of_code = page->query.view == VIEW_FUNCTION || page->query.view == VIEW_LINE;
    if (is_of_code && output_is_text(&options->output))
        own_lines_find(&page->own, &page->opened, &options->lookup, &page->result,
                       &page->query.filter);
    bool is_plain = page->query.view == VIEW_FUNCTION && page->query.filter.cost == COST_CPU &&
                    !is_filtered(&page->query.filter) && !page->opened.names.trimmed;
    if (is_plain && output_is_text(&options->output)) {
        leading_waits_find(&page->waits, &page->opened, &options->lookup);
        heap_summary_find(&page->heap, &page->opened, &options->lookup);
    }
    if (page->own.leads)
        array_push(&page->result.notes,
                   trimmed_stacks_describe(&page->own.names, &page->result.memory));
    bool is_whole_tree = page->query.view >= VIEW_TOP_DOWN && options->output.limit == NOT_GIVEN;
    size_t limit = is_whole_tree ? SIZE_MAX : output_limit(&options->output);
    if (output_is_text(&options->output))
        print_text(page, limit);
    else
        print_data(page, limit);
}

int report_command(int argc, char **argv)
{
    report_options options = {.by = NOT_CHOSEN,
                              .tree = NOT_CHOSEN,
                              .sort = NOT_CHOSEN,
                              .min_share = NAN,
                              .filter = PROFILE_EVERYTHING,
                              .output = OUTPUT_DEFAULTS};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    report page = {.options = &options, .query = make_query(&options)};
    failure why;
    bool done = input_open(&page.opened, operand, &options.lookup, detail_for(&page.query), &why);
    if (done && page.opened.run->sections_only && options.by == NOT_CHOSEN &&
        options.tree == NOT_CHOSEN)
        page.query.view = VIEW_SECTION;
    done = done && (page.query.view == VIEW_DATA
                        ? data_view_build(&page.result, &page.opened.names, page.opened.directory,
                                          &page.query, &why)
                        : profile_build(&page.result, &page.opened.names, &page.query, &why));
    if (done)
        print_report(&page);
    own_lines_free(&page.own);
    leading_waits_free(&page.waits);
    heap_summary_free(&page.heap);
    profile_free(&page.result);
    input_close(&page.opened);
    return message_status(done, &why);
}
