/* sect-mem report: a trace's accesses and simulated misses, in one view. */
#include <inttypes.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/mem/commands.h"
#include "cli/mem/question.h"
#include "cli/mem/report_table.h"
#include "cli/mem/set_picture.h"
#include "output/print.h"

enum {
    DEFAULT_SLICES = 20,  /* They fit on a screen. */
    MAX_SLICES = 1000000, /* Each is a row in memory, so a mistyped --slice could exhaust it. */
};

typedef struct {
    question asked;
    unsigned by, sort;
    uint64_t slice;
    bool branches;
} report_options;

#define AT(field) offsetof(report_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), MEMORY_VIEW_NAMES, "what a row is (default: variable)"},
    {"slice", 0, FLAG_COUNT, AT(slice), "N", "with --by time, the instructions in a row"},
    CACHE_FLAGS(AT(asked.caches)),
    {"branches", 0, FLAG_SWITCH, AT(branches), NULL, "simulate a branch predictor too"},
    TRACE_FILTER_FLAGS(AT(asked.trace)),
    {"sort", 0, FLAG_CHOICE, AT(sort), MEMORY_ORDER_NAMES,
     "the order of rows (default: d1-misses)"},
    OUTPUT_FLAGS(AT(asked.output)),
    OWN_FLAGS(AT(asked.trace.lookup)),
    TRACE_NAME_FLAGS(AT(asked.trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Replays a trace through simulated caches, and shows what misses and why. With no\n"
        "trace named, it takes the newest in the current directory.\n",
    .examples = "sect-mem report\n"
                "sect-mem report app.trace --by field --variable particles\n"
                "sect-mem report --by line --own\n"
                "sect-mem report --by set --d1 32K,1,32\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static memory_query make_query(const report_options *options)
{
    memory_order_by natural =
        options->by == MEMORY_BY_TIME ? MEMORY_ORDER_NAME : MEMORY_ORDER_D1_MISSES;
    memory_order_by order = options->sort == NOT_CHOSEN ? natural : options->sort;
    if (options->slice != NOT_GIVEN && (!options->slice || options->by != MEMORY_BY_TIME))
        usage_error("--slice takes a number of instructions above 0, and goes with --by time");
    bool sorts_by_code = order == MEMORY_ORDER_I1_MISSES || order == MEMORY_ORDER_INSTRUCTIONS ||
                         order == MEMORY_ORDER_BRANCH_MISSES;
    if (sorts_by_code && (memory_view_is_of_data(options->by) || options->asked.trace.variable))
        usage_error("data has no instructions or branches to sort by: use --by function, with no "
                    "--variable");
    return (memory_query){
        .view = options->by,
        .order = order,
        .simulation = {.caches = cache_flags_read(&options->asked.caches),
                       .with_causes = true,
                       .with_branches = options->branches || order == MEMORY_ORDER_BRANCH_MISSES},
    };
}

/* By default, a round number that gives the longest process a screen of rows. */
static bool choose_slice(replay_source *source, uint64_t typed, failure *why)
{
    uint64_t longest = 0, all = 0;
    for (size_t i = 0; i < trace_process_count(source->whole); i++) {
        uint64_t instructions =
            MIN(trace_process_at(source->whole, i)->totals.instructions, source->filter.to);
        instructions -= MIN(instructions, source->filter.from);
        longest = MAX(longest, instructions);
        all += instructions;
    }
    source->slice = 1;
    for (unsigned step = 0; source->slice * DEFAULT_SLICES < longest; step++)
        source->slice = step % 3 == 1 ? source->slice / 2 * 5 : source->slice * 2;
    source->slice = typed == NOT_GIVEN ? source->slice : typed;
    return all / source->slice <= MAX_SLICES ||
           fail(why, "that --slice gives more than %d rows: raise it, or add --window", MAX_SLICES);
}

/* What follows the misses of data. */
static const char *describe_code_misses(arena *memory, const memory_profile *result)
{
    const memory_counts *totals = &result->totals;
    if (!result->has_instructions)
        return "";
    const char *fetches = table_count_text(memory, totals->first_misses[MISS_FETCH]);
    if (!result->query.simulation.with_branches)
        return arena_format(memory, ", %s I1", fetches);
    return arena_format(memory, ", %s I1; %s of %s branches mispredicted", fetches,
                        table_count_text(memory, totals->first_misses[MISS_BRANCH]),
                        table_count_text(memory, totals->branches));
}

static void print_totals(arena *memory, const trace_input *opened, const memory_profile *result)
{
    const memory_counts *totals = &result->totals;
    print_prose("%s: %s%s%s reads, %s writes",
                trace_input_is_filtered(opened) ? "Selected, counted" : "Counted",
                result->has_instructions ? table_count_text(memory, totals->instructions) : "",
                result->has_instructions ? " instructions, " : "",
                table_count_text(memory, memory_counts_reads(totals)),
                table_count_text(memory, totals->accesses[TRACE_WRITE]));
    print_prose("Simulated: %s D1 misses (%s cold, %s capacity, %s conflict), %s LL%s",
                table_count_text(memory, memory_counts_d1_misses(totals)),
                table_count_text(memory, totals->first_causes[CAUSE_COLD]),
                table_count_text(memory, totals->first_causes[CAUSE_CAPACITY]),
                table_count_text(memory, totals->first_causes[CAUSE_CONFLICT]),
                table_count_text(memory, memory_counts_ll_misses(totals)),
                describe_code_misses(memory, result));
    print_prose("Caches: %s\n", cache_flags_describe(memory, &result->query.simulation.caches));
}

/* The first that is no stand-in, unless the rows are in the order of their names. */
static const memory_row *worst_row(const memory_profile *result)
{
    const memory_row *worst = result->rows.items;
    array_each(row, &result->rows)
        if (memory_row_is_stand_in(worst) ||
            (result->query.order == MEMORY_ORDER_NAME && !memory_row_is_stand_in(row) &&
             memory_counts_d1_misses(&row->counts) > memory_counts_d1_misses(&worst->counts)))
            worst = row;
    return worst;
}

/* Sets the filter that takes a row of code, or of a thread, phase, process or slice. */
static void narrow_to(trace_options *chosen, arena *memory, const trace_input *opened,
                      memory_view view, const memory_row *row)
{
    if (row->location)
        chosen->function = memory_row_is_stand_in(row) ? chosen->function : row->name;
    else if (view == MEMORY_BY_PHASE)
        chosen->phase = row->name;
    else if (view == MEMORY_BY_THREAD)
        chosen->thread = arena_format(memory, "%d", row->tid);
    else if (trace_process_count(opened->source.whole) > 1)
        chosen->process = arena_format(memory, "%d", row->process->pid);
    if (view == MEMORY_BY_TIME)
        chosen->window = arena_format(
            memory, "%" PRIu64 ":%" PRIu64, MAX(row->number, opened->source.filter.from),
            MIN(row->number + opened->source.slice, opened->source.filter.to));
}

/* Suggests the next command. Other views lead to the variables of their worst row, and a view of
 * variables leads to a better layout. */
static void print_next_step(question *asked, const memory_profile *result)
{
    const memory_counts *totals = &result->totals;
    memory_view view = result->query.view;
    const memory_row *worst = worst_row(result);
    if (!result->rows.count) {
        asked->trace = (trace_options){0};
        question_print_next(asked, "report", NULL);
    } else if (!memory_view_is_of_data(view) && !asked->trace.variable) {
        narrow_to(&asked->trace, &asked->rows.memory, &asked->opened, view, worst);
        question_print_next(asked, "report", NULL);
    } else if (totals->first_causes[CAUSE_CONFLICT] * 4 > memory_counts_d1_misses(totals)) {
        question_print_next(asked, "conflicts", view == MEMORY_BY_FIELD ? "--by field" : NULL);
    } else if (view == MEMORY_BY_VARIABLE && worst->variable->type &&
               data_type_innermost(worst->variable->type)->kind == TYPE_RECORD) {
        question_print_next(asked, "report", "--by field");
    } else {
        question_print_next(asked, "what-if", NULL);
    }
}

static void print_report(question *asked, const memory_profile *result)
{
    bool is_text = question_begin_answer(asked);
    report_table_fill(&asked->rows, result, is_text, output_limit(&asked->output));
    if (is_text)
        print_totals(&asked->rows.memory, &asked->opened, result);
    if (is_text && result->query.view == MEMORY_BY_SET)
        set_picture_print(result);
    json_t *head = question_json_head(&asked->opened, &result->query.simulation.caches,
                                      report_table_totals(result));
    output_print(&asked->output, &asked->rows, head, "rows");
    const char *taken = trimmed_trace_describe(asked->opened.source.trimmed, &asked->rows.memory);
    if (is_text && taken)
        print_prose("\nNote: %s", table_printable(&asked->rows.memory, taken));
    if (is_text)
        print_next_step(asked, result);
}

int mem_report_command(int argc, char **argv)
{
    report_options options = {.asked = QUESTION_DEFAULTS, .sort = NOT_CHOSEN, .slice = NOT_GIVEN};
    question *asked = &options.asked;
    question_parse(asked, &syntax, argc, argv);
    memory_query query = make_query(&options);
    replay_source *source = &asked->opened.source;
    memory_profile result = {0};
    bool done =
        question_open(asked, trace_input_naming(query.view)) &&
        (query.view != MEMORY_BY_TIME || choose_slice(source, options.slice, &asked->why)) &&
        memory_profile_build(&result, source, &query, &asked->why);
    if (done)
        print_report(asked, &result);
    memory_profile_free(&result);
    return question_end(asked, done);
}
