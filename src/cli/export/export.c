/* sect export: a recording or a trace in another tool's format. */
#include <string.h>
#include <unistd.h>

#include "analysis/export/export.h"
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/either_input.h"
#include "cli/common/message.h"

typedef struct {
    unsigned format;
    const char *output;
    bool with_arguments;
    profile_filter filter;
    either_options either;
    lookup_options lookup;
} export_options;

#define AT(field) offsetof(export_options, field)

static const flag flags[] = {
    {"format", 0, FLAG_CHOICE, AT(format), EXPORT_FORMAT_NAMES,
     "what to write (default: what the file's name suggests)"},
    {"output", 'o', FLAG_FILE, AT(output), "FILE", "write here, and not to stdout"},
    {"with-arguments", 0, FLAG_SWITCH, AT(with_arguments), NULL,
     "keep the programs' arguments, which may hold secrets"},
    FILTER_FLAGS(AT(filter)),
    EITHER_FLAGS(AT(either)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING|TRACE]",
    .max_operands = 1,
    .description =
        "Writes a recording or a trace for another tool: folded stacks for flamegraph.pl\n"
        "and speedscope, pprof, a Perfetto trace, or callgrind for KCachegrind. Times are\n"
        "nanoseconds. It replaces no file but an earlier export. With no input named, it\n"
        "takes the newest in the current directory.\n",
    .examples = "sect export --format folded | flamegraph.pl > app.svg\n"
                "sect export app.sect -o app.pprof --phase load\n"
                "sect export app.sect --format perfetto -o app.pftrace\n"
                "sect export app.trace -o callgrind.out\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static const export_format *choose_format(const export_options *options)
{
    const export_format *format = options->format == NOT_CHOSEN ? export_format_for(options->output)
                                                                : &export_formats[options->format];
    if (!format)
        usage_error("no format given: add --format " EXPORT_FORMAT_NAMES);
    if (format->is_binary && strcmp(options->output, "-") == 0 && isatty(STDOUT_FILENO))
        usage_error("the %s format is not for a terminal: name a file with -o", format->name);
    return format;
}

/* A format that holds single samples has no place for what is not sampled. */
static void print_sampling_notes(input *opened, const profile_filter *filter)
{
    profile modules;
    profile_query query = {.view = VIEW_MODULE, .filter = *filter};
    if (profile_build(&modules, &opened->names, &query, &(failure){""}))
        array_each(note, &modules.notes)
            message_print("note: %s", *note);
    profile_free(&modules);
}

static bool export_samples(input *opened, const export_options *options,
                           const export_format *format, failure *why)
{
    if (!options->with_arguments)
        recording_drop_arguments(opened->run);
    selection chosen;
    stack_costs costs = {0};
    bool done = selection_make(&chosen, &opened->names, &options->filter, why) &&
                stack_costs_of_recording(&costs, &opened->names, &chosen, why) &&
                export_save(options->output, format,
                            &(export_source){&costs, opened->run, &chosen, &opened->names}, why);
    if (done)
        input_print_warnings(opened);
    if (done && format->needs_times)
        print_sampling_notes(opened, &options->filter);
    if (done && !costs.entries.count)
        message_print("warning: there are no samples to export");
    stack_costs_free(&costs);
    selection_free(&chosen);
    return done;
}

static bool export_recording(const char *operand, const export_options *options,
                             const export_format *format, failure *why)
{
    input opened;
    bool done = input_open(&opened, operand, &options->lookup, format->detail, why) &&
                export_samples(&opened, options, format, why);
    input_close(&opened);
    return done;
}

static bool export_trace(const char *operand, const export_options *options,
                         const export_format *format, failure *why)
{
    if (format->needs_times)
        return fail(why, "the %s format needs times, which a trace lacks: choose another",
                    format->name);
    trace_input opened;
    stack_costs costs = {0};
    trace_stack_detail detail = format->takes_calls ? KEEP_CALLS : KEEP_FUNCTIONS;
    bool done = trace_input_open(&opened, operand, &options->either.trace, NAME_CODE, why) &&
                either_trace_costs(&costs, &opened, &options->either, detail, NULL, why);
    if (done)
        trace_input_print_warnings(&opened);
    if (done && !options->with_arguments)
        costs.command = trace_process_at(opened.source.whole, 0)->program;
    done = done && export_save(options->output, format, &(export_source){.costs = &costs}, why);
    if (done && !costs.entries.count)
        message_print("warning: there are no instructions to export");
    stack_costs_free(&costs);
    trace_input_close(&opened);
    return done;
}

int export_command(int argc, char **argv)
{
    export_options options = {.format = NOT_CHOSEN,
                              .output = "-",
                              .filter = PROFILE_EVERYTHING,
                              .either = EITHER_DEFAULTS};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    bool is_trace = either_is_trace(operand, &options.either);
    const export_format *format = choose_format(&options);
    either_check(&options.either, is_trace, &options.filter, &options.lookup);
    failure why;
    bool done = (is_trace ? export_trace : export_recording)(operand, &options, format, &why);
    if (done && strcmp(options.output, "-") != 0 && isatty(STDERR_FILENO))
        message_print("wrote %s; next: open it with %s", options.output, format->reader);
    return message_status(done, &why);
}
