/* sect diff: what changed between two builds, and whether that is more than noise. */
#include "cli/diff/diff.h"

#include <string.h>

#include "analysis/run_directory.h"
#include "base/macros.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/common/message.h"
#include "cli/diff/inputs.h"
#include "cli/diff/output.h"
#include "cli/diff/pairs.h"

enum { DEFAULT_TIME_LIMIT_SECONDS = 30 };

static const char *const headings[] = {
    [BY_FUNCTION] = "Function",
    [BY_PHASE] = "Phase",
    [BY_VARIABLE] = "Variable",
    [BY_FIELD] = "Field",
};

#define AT(field) offsetof(diff_options, field)

static const flag flags[] = {
    {"run", 0, FLAG_SWITCH, AT(run), NULL, "OLD and NEW are shell commands: record them in pairs"},
    {"time-limit", 0, FLAG_DURATION, AT(time_limit_ns), "TIME",
     "with --run, stop after this long (default: 30s)"},
    {"sequential", 0, FLAG_SWITCH, AT(sequential), NULL,
     "with --run, one after the other: for a shared port or file"},
    {"save", 0, FLAG_FILE, AT(save), "DIR",
     "with --run, keep the recordings in this new directory"},
    {"fail-above", 0, FLAG_GROWTH, AT(gate.threshold), "PERCENT",
     "gate on growth past this part of the old total"},
    {"total-only", 0, FLAG_SWITCH, AT(gate.total_only), NULL, "gate on the total, and on no row"},
    {"drift", 0, FLAG_GROWTH, AT(drift), "PERCENT",
     "how much equal runs may differ (default: 20% for one recording a side)"},
    {"by", 0, FLAG_CHOICE, AT(by), "function|phase|variable|field",
     "what a row is (default: function)"},
    {"output", 'o', FLAG_TEXT, AT(page), "FILE", "also write the page of 'sect view OLD NEW' here"},
    FILTER_FLAGS(AT(filter)),
    EITHER_FLAGS(AT(either)),
    TRACE_FLAG(AT(either.trace), variable, "NAME", "of a trace, only this variable"),
    OUTPUT_FLAGS(AT(output)),
    {"markdown", 0, FLAG_SWITCH, AT(markdown), NULL, "print Markdown, for a pull request"},
    TRACE_TYPE_FLAG(AT(either.trace)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "OLD NEW | OLD... vs NEW...",
    .max_operands = SIZE_MAX,
    .description =
        "Compares the self costs of two builds, and says which changes are larger than noise.\n"
        "With --run it records two commands side by side, which cancels the machine's drift.\n"
        "Otherwise it reads recordings or traces, and several a side show their own noise.\n"
        "Traces can also be compared by variable or field, where the default cost is d1-misses.\n"
        "With --fail-above it exits with 0 if growth past the threshold is ruled out, in the\n"
        "total and in every row; with 1 if it is shown; and with 3 if that is inconclusive.\n",
    .examples = "sect diff --run './old input' './new input' --fail-above 5%\n"
                "sect diff old.sect new.sect --by phase\n"
                "sect diff old-*.sect vs new-*.sect --fail-above 5%\n"
                "sect diff old.trace new.trace --cost d1-misses --fail-above 1%\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static void split_operands(const diff_options *options, char **operands,
                           directory_list sides[SIDES])
{
    size_t count = 0, divider = 0;
    for (; operands[count]; count++)
        if (!divider && strcmp(operands[count], "vs") == 0)
            divider = count;
    if (count == SIDES) {
        sides[OLD] = (directory_list){operands, 1};
        sides[NEW] = (directory_list){operands + 1, 1};
    } else if (options->run) {
        usage_error("--run takes two commands, each in quotes: sect diff --run './old' './new'");
    } else if (divider && divider + 1 < count) {
        sides[OLD] = (directory_list){operands, divider};
        sides[NEW] = (directory_list){operands + divider + 1, count - divider - 1};
    } else {
        usage_error("name two recordings or two traces, or several a side: sect diff OLD NEW, or "
                    "sect diff OLD... vs NEW...");
    }
}

/* Rows or filters of data need traces, and a cost that data has. */
static void check_input_flags(comparison *job)
{
    diff_options *options = job->options;
    either_options *either = &options->either;
    bool is_of_data = options->by == BY_VARIABLE || options->by == BY_FIELD;
    if (is_of_data && !job->is_of_traces)
        usage_error("only traces know variables and fields: make two with 'sect trace'");
    is_of_data |= job->is_of_traces && either->trace.variable;
    if (is_of_data && either->cost == NOT_CHOSEN)
        either->cost = MEASURE_D1_MISSES;
    if (is_of_data && either->cost < MEASURE_COUNT && measures[either->cost].is_of_code)
        usage_error(
            "data has no instructions or branches: choose another --cost, such as accesses");
    either_check(either, job->is_of_traces, &options->filter, &options->lookup);
}

static void check_run_flags(diff_options *options)
{
    const char *needs_run = options->time_limit_ns != NOT_GIVEN ? "time-limit"
                            : options->sequential               ? "sequential"
                            : options->save                     ? "save"
                                                                : NULL;
    if (needs_run && !options->run)
        usage_error("--%s is for --run: add that, and give two commands", needs_run);
    if (options->time_limit_ns == 0)
        usage_error("--time-limit cannot be 0: give a duration, such as 60s");
    if (options->time_limit_ns == NOT_GIVEN)
        options->time_limit_ns = DEFAULT_TIME_LIMIT_SECONDS * (uint64_t)NS_PER_SECOND;
}

static void check_usage(comparison *job)
{
    diff_options *options = job->options;
    if (options->page && job->is_of_traces)
        usage_error("-o writes a flame graph of two recordings: for a trace, use 'sect view'");
    if (options->page && (!*options->page || strcmp(options->page, "-") == 0))
        usage_error("-o needs a file's name, since the table goes to stdout");
    if (options->gate.total_only && !comparison_has_gate(job))
        usage_error("--total-only is for a gate: add --fail-above, such as 5%%");
    if (options->markdown && !output_is_text(&options->output))
        usage_error("--markdown excludes --json and --csv: give one");
    output_check(&options->output);
    check_run_flags(options);
    check_input_flags(job);
}

/* What is neither a recording nor a trace is left for opening it to explain. */
static bool find_kind(comparison *job, const directory_list sides[SIDES], failure *why)
{
    const char *first = sides[NEW].items[0];
    const run_kind *first_kind = NULL;
    for (unsigned side = 0; side < SIDES; side++) {
        array_each(directory, &sides[side]) {
            const run_kind *kind = run_directory_kind(*directory);
            if (kind && first_kind && kind != first_kind)
                return fail(why,
                            "cannot compare the %s %s with the %s %s: make both with '%s', or both "
                            "with '%s'",
                            first_kind->noun, first, kind->noun, *directory, first_kind->maker,
                            kind->maker);
            if (kind && !first_kind) {
                first = *directory;
                first_kind = kind;
            }
        }
    }
    job->is_of_traces = either_is_trace(first, &job->options->either);
    return true;
}

static int run_diff(comparison *job, char **operands)
{
    directory_list sides[SIDES];
    split_operands(job->options, operands, sides);
    job->heading = headings[job->options->by];
    failure why;
    if (!job->options->run && !find_kind(job, sides, &why))
        return message_failure(&why);
    check_usage(job);
    if (job->options->run) {
        job->commands[OLD] = operands[OLD];
        job->commands[NEW] = operands[NEW];
        return pairs_compare(job);
    }
    if (!inputs_read(job, sides, &why) || !inputs_save_page(job, &why))
        return message_failure(&why);
    return diff_print_comparison(job);
}

int diff_command(int argc, char **argv)
{
    diff_options options = {.gate.threshold = NAN,
                            .drift = NAN,
                            .time_limit_ns = NOT_GIVEN,
                            .output = OUTPUT_DEFAULTS,
                            .filter = PROFILE_EVERYTHING,
                            .either = EITHER_DEFAULTS};
    comparison job = {.options = &options};
    int status = run_diff(&job, flags_parse(&syntax, argc, argv, &options));
    inputs_clear(&job);
    array_free(&job.notes);
    arena_free(&job.memory);
    return status;
}
