/* sect annotate: one function's source or instructions, with costs. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/units.h"
#include "cli/annotate_table.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/message.h"

typedef struct {
    bool disassemble, json;
    uint64_t context;
    const char *min_share;
    profile_filter filter;
    lookup_options lookup;
} annotate_options;

#define AT(field) offsetof(annotate_options, field)

static const flag flags[] = {
    {"disassemble", 'd', FLAG_SWITCH, AT(disassemble), NULL,
     "show instructions, even if there is source"},
    {"context", 'C', FLAG_COUNT, AT(context), "N",
     "show N lines around those with costs (default: 3)"},
    {"min-share", 0, FLAG_TEXT, AT(min_share), "PERCENT",
     "fold away smaller lines (default: 1% in text)"},
    {"json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON"},
    FILTER_FLAGS(AT(filter)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING] [FUNCTION]",
    .max_operands = 2,
    .description =
        "Shows a function's source with the cost of each line, and the code inlined into\n"
        "it. Where there is no source, it shows the instructions. With no function named,\n"
        "it takes the hottest; with no recording, the newest in the current directory.\n",
    .examples = "sect annotate\n"
                "sect annotate app.sect parse --phase load\n"
                "sect annotate app.sect libz.so.1+0x4a10\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    const annotate_options *options;
    annotation_query query;
    annotate_window window;
    input opened;
} annotate_job;

/* "module+0xADDRESS" stands for the function around any address of a module. */
static const char *resolve_address(code_names *names, const char *typed)
{
    const char *plus = typed ? strrchr(typed, '+') : NULL;
    if (!plus || strncmp(plus, "+0x", 3) != 0)
        return typed;
    char *end;
    uint64_t address = strtoull(plus + 1, &end, 16);
    size_t length = plus - typed;
    for (uint32_t i = 0; !*end && i < names->run->locations.count; i++) {
        const symbols_location *location = code_names_location(names, i);
        const symbols_function *function = code_names_outermost(location);
        if (strncmp(function->module, typed, length) == 0 && !function->module[length] &&
            address - location->start < location->size)
            return function->name;
    }
    return typed;
}

static bool refuse_function(annotate_job *job, failure *why)
{
    profile_filter filter = PROFILE_EVERYTHING;
    filter.function = job->query.function;
    selection anywhere;
    bool exists = selection_make(&anywhere, &job->opened.names, &filter, why);
    selection_free(&anywhere);
    if (!filter.function)
        return fail(why, "there are no samples to annotate: record a longer run, or filter less");
    return exists && fail(why, "'%.200s' has no samples under these filters", filter.function);
}

/* Says why there is no source, where the names' reader knows. */
static void add_hints(const annotate_job *job, annotation *result)
{
    const symbols_module *module = result->blocks.items[0].first.place->module->names;
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(job->opened.names.symbols, i)); i++)
        if (!note->is_warning && note->module == module && !job->options->disassemble)
            array_push(&result->notes, note->text);
}

static void print_annotation(annotate_job *job, annotation *result, const stack_costs *costs)
{
    input *opened = &job->opened;
    add_hints(job, result);
    input_print_warnings(opened);
    array_each(warning, &result->warnings) {
        message_print("warning: %s", *warning);
        array_push(&opened->warnings, *warning);
    }
    if (!job->options->json) {
        annotate_print_text(result, costs, job->window);
        return;
    }
    json_t *head = json_object();
    json_object_set_new(head, "recording", table_json_string(opened->directory));
    json_object_set_new(head, "event", table_json_string(opened->run->event));
    json_object_set_new(head, "source", json_string(recording_source(opened->run)));
    json_object_set_new(head, "warnings",
                        table_json_strings(opened->warnings.items, opened->warnings.count));
    annotate_print_json(result, costs, job->window, head);
}

static bool annotate_recording(annotate_job *job, failure *why)
{
    code_names *names = &job->opened.names;
    job->query.function = resolve_address(names, job->query.function);
    selection chosen;
    stack_costs costs = {0};
    annotation result = {0};
    bool done = selection_make(&chosen, names, &job->options->filter, why) &&
                stack_costs_of_recording(&costs, names, &chosen, why) &&
                (annotation_make(&result, &costs, &job->query) || refuse_function(job, why));
    if (done)
        print_annotation(job, &result, &costs);
    annotation_free(&result);
    stack_costs_free(&costs);
    selection_free(&chosen);
    return done;
}

/* Of a lone operand. A path that does not exist should get the message for a missing recording. */
static bool is_recording(const char *operand)
{
    struct stat status;
    if (stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return fnmatch("*.sect", operand, 0) == 0 ||
           (strchr(operand, '/') && !strstr(operand, "operator"));
}

static int run_annotate(const annotate_options *options, char **operands)
{
    const char *directory =
        operands[0] && (operands[1] || is_recording(operands[0])) ? *operands++ : NULL;
    annotate_job job = {
        .options = options,
        .query = {*operands, options->disassemble, MIN(options->context, UINT32_MAX)},
        .window = {options->json ? 0 : 0.01, options->context},
    };
    failure why;
    if (options->min_share && (!units_parse_percentage(options->min_share, &job.window.min_share) ||
                               job.window.min_share > 1))
        return message_error(EXIT_USAGE,
                             "--min-share cannot be '%s': give a percentage, such as 0.5%%",
                             options->min_share);
    if (!input_check_filter(&options->filter, &why) || !input_check_lookup(&options->lookup, &why))
        return message_error(EXIT_USAGE, "%s", why.text);

    bool done = input_open(&job.opened, directory, &options->lookup, SYMBOLS_LINES, &why) &&
                annotate_recording(&job, &why);
    input_close(&job.opened);
    return done ? EXIT_SUCCESS : message_error(EXIT_FAILURE, "%s", why.text);
}

int annotate_command(int argc, char **argv)
{
    annotate_options options = {.context = 3, .filter = PROFILE_EVERYTHING};
    int status = run_annotate(&options, flags_parse(&syntax, argc, argv, &options));
    input_free_lookup(&options.lookup);
    return status;
}
