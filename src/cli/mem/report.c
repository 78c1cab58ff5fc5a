/* sect-mem report: a trace's accesses and simulated misses, in one view. */
#include "base/macros.h"
#include "cli/cache_flags.h"
#include "cli/mem/commands.h"
#include "cli/mem/memory_table.h"
#include "cli/mem/next_step.h"
#include "cli/mem/set_picture.h"
#include "cli/message.h"
#include "cli/output_flags.h"
#include "cli/trace_input.h"

#define NOT_CHOSEN UINT32_MAX

enum { DEFAULT_SLICES = 20, MAX_SLICES = 1000000 };

typedef struct {
    unsigned by, sort;
    uint64_t slice;
    bool branches;
    output_options output;
    cache_options caches;
    trace_options trace;
} report_options;

#define AT(field) offsetof(report_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), MEMORY_VIEW_NAMES, "what a row is (default: variable)"},
    {"slice", 0, FLAG_COUNT, AT(slice), "N", "with --by time, the instructions in a row"},
    CACHE_FLAGS(AT(caches)),
    {"branches", 0, FLAG_SWITCH, AT(branches), NULL, "simulate a branch predictor too"},
    TRACE_FILTER_FLAGS(AT(trace)),
    {"sort", 0, FLAG_CHOICE, AT(sort), MEMORY_ORDER_NAMES,
     "the order of rows (default: d1-misses)"},
    OUTPUT_FLAGS(AT(output)),
    TRACE_NAME_FLAGS(AT(trace)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Replays a trace through simulated caches, and shows what misses and why. With no\n"
        "trace named, it takes the newest in the current directory.\n",
    .examples = "sect-mem report\n"
                "sect-mem report app.trace --by field --variable particles\n"
                "sect-mem report --by set --d1 32K,1,32\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static bool make_query(const report_options *options, memory_query *query, failure *why)
{
    memory_order_by natural =
        options->by == MEMORY_BY_TIME ? MEMORY_ORDER_NAME : MEMORY_ORDER_D1_MISSES;
    *query = (memory_query){
        .view = options->by,
        .order = options->sort == NOT_CHOSEN ? natural : options->sort,
        .simulation = {.with_causes = true,
                       .with_line_use = true,
                       .with_branches =
                           options->branches || options->sort == MEMORY_ORDER_BRANCH_MISSES},
    };
    if (options->slice != NOT_GIVEN && (!options->slice || options->by != MEMORY_BY_TIME))
        return fail(why, "--slice takes a number of instructions above 0, and goes with --by time");
    bool sorts_by_code = query->order == MEMORY_ORDER_I1_MISSES ||
                         query->order == MEMORY_ORDER_INSTRUCTIONS ||
                         query->order == MEMORY_ORDER_BRANCH_MISSES;
    if (sorts_by_code && (memory_view_is_of_data(query->view) || options->trace.variable))
        return fail(why, "data has no instructions or branches to sort by: use --by function, with "
                         "no --variable");
    return output_check(&options->output, why) && trace_input_check(&options->trace, why) &&
           cache_flags_read(&options->caches, &query->simulation.caches, why);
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

static void print_totals(arena *memory, const trace_input *opened, const memory_profile *result)
{
    const memory_counts *totals = &result->totals;
    printf("%s\n%s: ", trace_input_command(memory, opened),
           trace_input_is_filtered(opened) ? "Selected, counted" : "Counted");
    if (result->has_instructions)
        printf("%s instructions, ", table_count_text(memory, totals->instructions));
    printf("%s reads, %s writes\n", table_count_text(memory, memory_counts_reads(totals)),
           table_count_text(memory, totals->accesses[TRACE_WRITE]));

    printf("Simulated: %s D1 misses (%s cold, %s capacity, %s conflict), %s LL",
           table_count_text(memory, memory_counts_d1_misses(totals)),
           table_count_text(memory, totals->first_causes[CAUSE_COLD]),
           table_count_text(memory, totals->first_causes[CAUSE_CAPACITY]),
           table_count_text(memory, totals->first_causes[CAUSE_CONFLICT]),
           table_count_text(memory, memory_counts_ll_misses(totals)));
    if (result->has_instructions)
        printf(", %s I1", table_count_text(memory, totals->first_misses[MISS_FETCH]));
    if (result->has_instructions && result->query.simulation.with_branches)
        printf("; %s of %s branches mispredicted",
               table_count_text(memory, totals->first_misses[MISS_BRANCH]),
               table_count_text(memory, totals->branches));
    printf("\nCaches: %s\n\n", cache_flags_describe(memory, &result->query.simulation.caches));
}

static void print_next_step(const report_options *options, const trace_input *opened,
                            const memory_profile *result)
{
    const memory_counts *totals = &result->totals;
    bool has_conflicts = totals->first_causes[CAUSE_CONFLICT] * 4 > memory_counts_d1_misses(totals);
    bool by_field = result->query.view == MEMORY_BY_FIELD;
    const variables_variable *worst = result->rows.items[0].variable;
    if (has_conflicts)
        next_step_print("conflicts", by_field ? "--by field" : NULL, opened, &options->caches,
                        &options->trace);
    else if (!by_field && worst && worst->type &&
             data_type_innermost(worst->type)->kind == TYPE_RECORD)
        next_step_print("report", "--by field", opened, &options->caches, &options->trace);
    else
        next_step_print("what-if", NULL, opened, &options->caches, &options->trace);
}

static void print_report(const report_options *options, trace_input *opened,
                         const memory_profile *result)
{
    const output_options *output = &options->output;
    trace_input_print_warnings(opened);
    bool is_text = output_is_text(output);
    table rows = {0};
    memory_table_fill(&rows, result, is_text, output_limit(output));
    if (is_text)
        print_totals(&rows.memory, opened, result);
    if (is_text && result->query.view == MEMORY_BY_SET)
        set_picture_print(result, stdout);

    output_print(output, &rows, result->rows.count,
                 memory_table_json_head(opened, &result->query.simulation.caches,
                                        memory_table_totals(result)));
    if (is_text && memory_view_is_of_data(result->query.view) && result->rows.count)
        print_next_step(options, opened, result);
    table_free(&rows);
}

static int run_report(const report_options *options, const char *operand)
{
    failure why;
    memory_query query;
    if (!make_query(options, &query, &why))
        return message_error(EXIT_USAGE, "%s", why.text);

    trace_naming naming = query.view == MEMORY_BY_FIELD        ? NAME_FIELDS
                          : memory_view_is_of_data(query.view) ? NAME_VARIABLES
                                                               : NAME_CODE;
    trace_input opened;
    memory_profile result = {0};
    bool done =
        trace_input_open(&opened, operand, &options->trace, naming, &why) &&
        (query.view != MEMORY_BY_TIME || choose_slice(&opened.source, options->slice, &why)) &&
        memory_profile_build(&result, &opened.source, &query, &why);
    if (done)
        print_report(options, &opened, &result);
    memory_profile_free(&result);
    trace_input_close(&opened);
    return done ? EXIT_SUCCESS : message_error(EXIT_FAILURE, "%s", why.text);
}

int mem_report_command(int argc, char **argv)
{
    report_options options = {.sort = NOT_CHOSEN, .output = OUTPUT_DEFAULTS, .slice = NOT_GIVEN};
    int status = run_report(&options, *flags_parse(&syntax, argc, argv, &options));
    trace_input_free_options(&options.trace);
    return status;
}
