/* sect diff: what changed between two recordings or traces, and whether that is more than noise. */
#include "cli/diff/diff.h"

#include <math.h>
#include <string.h>

#include "analysis/diff/sampled_side.h"
#include "analysis/page/page.h"
#include "analysis/run_directory.h"
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/message.h"
#include "cli/common/overview.h"

enum { COMMAND_WIDTH = 70 };
static const struct {
    const char *heading;
    memory_view of_trace;
} views[] = {
    [BY_FUNCTION] = {"Function", MEMORY_BY_FUNCTION},
    [BY_PHASE] = {"Phase", MEMORY_BY_PHASE},
    [BY_VARIABLE] = {"Variable", MEMORY_BY_VARIABLE},
    [BY_FIELD] = {"Field", MEMORY_BY_FIELD},
};

static const char inlines_note[] = "a recorded binary has changed or gone, so in both runs inlined "
                                   "code counts for the function around it";

#define AT(field) offsetof(diff_options, field)

static const flag flags[] = {
    {"by", 0, FLAG_CHOICE, AT(by), "function|phase|variable|field",
     "what a row is (default: function)"},
    {"fail-above", 0, FLAG_GROWTH, AT(fail_above), "PERCENT",
     "exit with 1 on significant growth beyond this"},
    {"drift", 0, FLAG_GROWTH, AT(drift), "PERCENT",
     "how much equal runs differ here (default: estimated)"},
    {"output", 'o', FLAG_TEXT, AT(page), "FILE", "also write the page of 'sect view OLD NEW' here"},
    FILTER_FLAGS(AT(filter)),
    EITHER_FLAGS(AT(either)),
    TRACE_FLAG(AT(either.trace), variable, "NAME", "of a trace, only this variable"),
    OUTPUT_FLAGS(AT(output)),
    TRACE_TYPE_FLAG(AT(either.trace)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "OLD NEW",
    .max_operands = SIDES,
    .description =
        "Compares the self costs of two recordings, and says which changes are larger than\n"
        "sampling error and the machine's drift. Two traces have no noise, and can also be\n"
        "compared by variable or field, where the default cost is d1-misses. --fail-above\n"
        "looks at the total and at every row that has 1% of either run.\n",
    .examples = "sect diff old.sect new.sect\n"
                "sect diff old.sect new.sect --by phase --fail-above 5%\n"
                "sect diff old.trace new.trace --cost d1-misses --fail-above 1%\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

/* Variables have no instructions. */
static void check_input_flags(comparison *job)
{
    diff_options *options = job->options;
    either_options *either = &options->either;
    bool is_of_data = memory_view_is_of_data(views[options->by].of_trace);
    if (is_of_data && !job->is_of_traces)
        usage_error("only traces know variables and fields: make two with 'sect trace'");
    is_of_data |= job->is_of_traces && either->trace.variable;
    if (is_of_data && either->cost == MEASURE_COUNT)
        either->cost = MEASURE_D1_MISSES;
    if (is_of_data && measures[either->cost].is_of_code)
        usage_error(
            "data has no instructions or branches: choose another --cost, such as accesses");
    either_check(either, job->is_of_traces, &options->filter, &options->lookup);
}

static void check_usage(comparison *job, char **operands)
{
    const diff_options *options = job->options;
    job->heading = views[options->by].heading;
    if (!operands[OLD] || !operands[NEW])
        usage_error("name two recordings, or two traces: sect diff OLD NEW");
    job->is_of_traces =
        either_is_trace(operands[run_directory_kind(operands[OLD]) ? OLD : NEW], &options->either);
    if (options->page && job->is_of_traces)
        usage_error("-o writes a flame graph of two recordings: for a trace, use 'sect view'");
    if (options->page && (!*options->page || strcmp(options->page, "-") == 0))
        usage_error("-o needs a file's name, since the table goes to stdout");
    job->is_exact = job->is_of_traces && isnan(options->drift);
    output_check(&options->output);
    check_input_flags(job);
}

static bool check_kinds(char **operands, failure *why)
{
    const run_kind *old = run_directory_kind(operands[OLD]),
                   *new = run_directory_kind(operands[NEW]);
    return !old || !new || old == new ||
           fail(why,
                "cannot compare the %s %s with the %s %s: make both with '%s', or both with '%s'",
                old->noun, operands[OLD], new->noun, operands[NEW], old->maker, new->maker);
}

static bool open_both(comparison *job, char **operands, symbols_detail detail, failure *why)
{
    for (size_t i = 0; i < SIDES; i++) {
        input_close(&job->opened[i]);
        if (!input_open(&job->opened[i], operands[i], &job->options->lookup, detail, why))
            return false;
    }
    const recording *old = job->opened[OLD].run, *new = job->opened[NEW].run;
    job->is_time = old->cost_is_time;
    return sampled_side_is_comparable(old, new) ||
           fail(why,
                "cannot compare different events: %s sampled %s and %s sampled %s: record both "
                "with the same -e",
                operands[OLD], old->event, operands[NEW], new->event);
}

/* With a binary gone, one run knows its inlined functions and the other does not. */
static bool open_alike(comparison *job, char **operands, failure *why)
{
    if (job->options->by == BY_PHASE && !job->options->filter.function)
        return open_both(job, operands, SYMBOLS_TABLES, why);
    if (!open_both(job, operands, SYMBOLS_INLINES, why))
        return false;
    if (!sampled_side_lacks_binary(&job->opened[OLD].names) &&
        !sampled_side_lacks_binary(&job->opened[NEW].names))
        return true;
    array_push(&job->notes, inlines_note);
    return open_both(job, operands, SYMBOLS_TABLES, why);
}

static bool make_sides(comparison *job, failure *why)
{
    profile_query query = {.view = job->options->by == BY_PHASE ? VIEW_PHASE : VIEW_FUNCTION,
                           .filter = job->options->filter};
    for (size_t i = 0; i < SIDES; i++) {
        input *opened = &job->opened[i];
        failure cause;
        if (!sampled_side_make(&job->sides[i], &opened->names, &query, job->opened[!i].run, &cause))
            return fail(why, "%s: %s", opened->directory, cause.text);
        job->directories[i] = opened->directory;
        job->commands[i] = overview_command(&job->memory, opened->run, COMMAND_WIDTH);
        input_gather_warnings(opened);
        array_each(warning, &opened->warnings)
            array_push(&job->warnings,
                       arena_format(&job->memory, "%s: %s", opened->directory, *warning));
    }
    return true;
}

static bool read_traces(comparison *job, char **operands, failure *why)
{
    const diff_options *options = job->options;
    if (!diff_traces_read(&job->traces, operands, &options->either, views[options->by].of_trace,
                          why))
        return false;
    if (job->traces.lacks_inlines)
        array_push(&job->notes, inlines_note);
    for (size_t i = 0; i < SIDES; i++) {
        job->directories[i] = operands[i];
        job->commands[i] = trace_input_command(&job->memory, &job->traces.opened[i]);
        array_each(warning, &job->traces.opened[i].warnings)
            array_push(&job->warnings, arena_format(&job->memory, "%s: %s", operands[i], *warning));
    }
    return true;
}

/* Its warnings are those of the comparison. */
static bool save_page(const comparison *job, failure *why)
{
    page_request request = {.directories = job->directories,
                            .directory_count = SIDES,
                            .lookup = input_symbols_options(&job->options->lookup, SYMBOLS_LINES)};
    page_remarks remarks = {0};
    bool saved = page_save(job->options->page, &request, &remarks, why);
    page_remarks_free(&remarks);
    return saved;
}

static bool is_damaged(const comparison *job, size_t side)
{
    if (job->is_of_traces) {
        const replay_source *source = &job->traces.opened[side].source;
        return trace_warning_at(source->whole, 0) || *source->damage;
    }
    array_each(process, &job->opened[side].run->processes)
        if (process->damaged)
            return true;
    return false;
}

static int run_diff(comparison *job, char **operands)
{
    failure why;
    if (operands[OLD] && operands[NEW] && !check_kinds(operands, &why))
        return message_failure(&why);
    check_usage(job, operands);
    if (job->is_of_traces ? !read_traces(job, operands, &why)
                          : !open_alike(job, operands, &why) || !make_sides(job, &why))
        return message_failure(&why);
    /* What is missing costs nothing, so it would pass. */
    if (!isnan(job->options->fail_above) && is_damaged(job, NEW))
        return message_error(
            EXIT_FAILURE,
            "%s is cut short, so a gate cannot judge it: make it again, or leave out --fail-above",
            operands[NEW]);
    if (job->options->page && !save_page(job, &why))
        return message_failure(&why);
    return diff_print_comparison(job);
}

int diff_command(int argc, char **argv)
{
    diff_options options = {.fail_above = NAN,
                            .drift = NAN,
                            .output = OUTPUT_DEFAULTS,
                            .filter = PROFILE_EVERYTHING,
                            .either = EITHER_DEFAULTS};
    comparison job = {.options = &options};
    int status = run_diff(&job, flags_parse(&syntax, argc, argv, &options));
    for (size_t i = 0; i < SIDES; i++) {
        array_free(&job.sides[i].rows);
        input_close(&job.opened[i]);
    }
    diff_traces_close(&job.traces);
    array_free(&job.warnings);
    array_free(&job.notes);
    arena_free(&job.memory);
    return status;
}
