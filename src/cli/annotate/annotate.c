/* sect annotate: one function's source or instructions, with costs. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/data/lines.h"
#include "base/macros.h"
#include "cli/annotate/table.h"
#include "cli/commands.h"
#include "cli/common/either_input.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"
#include "output/json.h"
#include "output/print.h"

typedef struct {
    bool disassemble, json;
    uint64_t context, limit;
    double min_share;
    profile_filter filter;
    either_options either;
    lookup_options lookup;
} annotate_options;

#define AT(field) offsetof(annotate_options, field)

static const flag flags[] = {
    {"disassemble", 'd', FLAG_SWITCH, AT(disassemble), NULL,
     "show instructions, even if there is source"},
    {"context", 'C', FLAG_COUNT, AT(context), "N",
     "show N lines around those with costs (default: 3)"},
    {"min-share", 0, FLAG_SHARE, AT(min_share), "PERCENT",
     "fold away smaller lines (default: 1% in text)"},
    {"limit", 'n', FLAG_COUNT, AT(limit), "N", "show only the N costliest lines"},
    {"json", 0, FLAG_SWITCH, AT(json), NULL, "print JSON"},
    FILTER_FLAGS(AT(filter)),
    EITHER_FLAGS(AT(either)),
    OWN_FLAGS(AT(lookup)),
    LOOKUP_FLAGS(AT(lookup)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING|TRACE] [FUNCTION|SOURCE]",
    .max_operands = 2,
    .description =
        "Shows the source of a function or a file with the cost of each line, and the code\n"
        "inlined into a function. Where there is no source, it shows the instructions.\n"
        "With nothing named, it takes the hottest function; with no input, the newest in\n"
        "the current directory.\n",
    .examples = "sect annotate\n"
                "sect annotate app.sect parse --phase load\n"
                "sect annotate app.sect parser.cpp --own\n"
                "sect annotate app.sect libz.so.1+0x4a10\n"
                "sect annotate app.trace --cost d1-misses\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

typedef struct {
    const annotate_options *options;
    annotation_query query;
    annotate_window window;
    const char *directory; /* Once it is open. */
    const char *command;   /* Of a trace that kept only a part of the run; or NULL. */
    input *opened;         /* Of a recording. */
} annotate_job;

/* "module+0xADDRESS" stands for the function around any address of a module. */
static const char *find_address(const char *typed)
{
    const char *plus = typed ? strrchr(typed, '+') : NULL;
    return plus && strncmp(plus, "+0x", 3) == 0 ? plus : NULL;
}

static bool is_around(const symbols_location *location, const char *typed)
{
    const char *plus = find_address(typed), *module = code_names_outermost(location)->module;
    char *end;
    uint64_t address = strtoull(plus + 1, &end, 16);
    size_t length = plus - typed;
    return !*end && strncmp(module, typed, length) == 0 && !module[length] &&
           address - location->start < location->size;
}

static const char *resolve_address(code_names *names, const char *typed)
{
    for (uint32_t i = 0; find_address(typed) && i < names->run->locations.count; i++)
        if (is_around(code_names_location(names, i), typed))
            return code_names_outermost(code_names_location(names, i))->name;
    return typed;
}

static bool refuse_function(annotate_job *job, input *opened, failure *why)
{
    profile_filter filter = PROFILE_EVERYTHING;
    filter.function = job->query.function;
    selection anywhere;
    bool exists = selection_make(&anywhere, &opened->names, &filter, why);
    selection_free(&anywhere);
    if (!filter.function)
        return fail(why, "there are no samples to annotate: record a longer run, or filter less");
    return exists && fail(why, "'%.200s' has no samples under these filters", filter.function);
}

/* Says why there is no source, where the names' reader knows. */
static void add_hints(const annotate_job *job, const symbols *names, annotation *result)
{
    const symbols_module *module = result->blocks.items[0].first.place->module->names;
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(names, i)); i++)
        if (!note->is_warning && note->module == module && !job->options->disassemble)
            array_push(&result->notes, note->text);
}

/* Whether the lines shown are the user's, and hold most of their cost themselves. */
static bool is_guilty(const annotate_job *job, const annotation *result)
{
    const stack_step *step = &result->blocks.items[0].first;
    const recording *run = job->opened->run;
    profile_row row = {
        .function = step->frame->function, .file = step->frame->file, .line = step->frame->line};
    while (row.module_index + 1 < run->modules.count &&
           code_names_module(&job->opened->names, row.module_index) != step->place->module->names)
        row.module_index++;
    return 2 * result->self.of[0] >= result->total.of[0] && input_row_is_own(job->opened, &row);
}

/* Of a trace, which data the code misses. Of a recording, the user's lines above or below it, or
 * else the explorer. */
static void print_next(const annotate_job *job, const annotation *result)
{
    arena memory = {0};
    const char *name =
        shell_word(&memory, result->is_of_file ? job->query.function
                                               : next_command_function(&memory, result->function));
    if (!job->opened)
        next_command_print("sect-mem report", job->directory,
                           arena_format(&memory, "--function %s", name),
                           KEEP_OWNERS KEEP_SPAN KEEP_CACHES);
    else if (is_guilty(job, result))
        next_command_print("sect view", job->directory, "", "cost " KEEP_RULES KEEP_LOOKUP);
    else
        next_command_print("sect report", job->directory,
                           arena_format(&memory, NEXT_OWN_LINES " --function %s", name),
                           "cost " KEEP_OWNERS KEEP_SPAN);
    arena_free(&memory);
}

/* Releases `head`, whose "warnings" have been printed. */
static void print_annotation(const annotate_job *job, const symbols *names, annotation *result,
                             const stack_costs *costs, json_t *head)
{
    add_hints(job, names, result);
    array_each(warning, &result->warnings) {
        message_print("warning: %s", *warning);
        json_array_append_new(json_object_get(head, "warnings"), table_json_string(*warning));
    }
    if (job->options->json) {
        annotate_print_json(result, costs, job->window, head);
    } else {
        if (job->command)
            print_prose("%s", job->command);
        annotate_print_text(result, costs, job->window);
        print_next(job, result);
        json_decref(head);
    }
}

static json_t *recording_head(const input *opened, const recording_cost *cost)
{
    json_t *head = json_object();
    json_put_text(head, "recording", opened->directory);
    input_put_cost(head, cost);
    json_put_text(head, "source", recording_source(opened->run));
    json_put_texts(head, "warnings", &opened->warnings);
    return head;
}

static void note_cut_stacks(annotation *result, code_names *names, const profile_filter *filter)
{
    profile modules;
    profile_query query = {.view = VIEW_MODULE, .filter = *filter};
    if (profile_build(&modules, names, &query, &(failure){""}) && modules.cut_note) {
        array_push(&result->notes, arena_string(&result->memory, modules.cut_note));
        result->lacks_callers = true;
    }
    profile_free(&modules);
}

static bool annotate_samples(annotate_job *job, input *opened, failure *why)
{
    code_names *names = &opened->names;
    job->query.function = resolve_address(names, job->query.function);
    selection chosen;
    stack_costs costs = {0};
    annotation result = {0};
    bool done =
        selection_make(&chosen, names, &job->options->filter, why) &&
        stack_costs_of_recording(&costs, names, &chosen, why) &&
        (annotation_make(&result, &costs, &job->query) || refuse_function(job, opened, why));
    if (done) {
        input_print_warnings(opened);
        job->directory = opened->directory;
        job->opened = opened;
        data_lines_add(&result, &job->query, names, &chosen, opened->directory);
        note_cut_stacks(&result, names, &job->options->filter);
        const char *taken = trimmed_stacks_describe(names, &result.memory);
        if (taken)
            array_push(&result.notes, taken);
        print_annotation(job, names->symbols, &result, &costs, recording_head(opened, chosen.cost));
    }
    annotation_free(&result);
    stack_costs_free(&costs);
    selection_free(&chosen);
    return done;
}

static bool annotate_recording(annotate_job *job, const char *directory, failure *why)
{
    input opened;
    bool done = input_open(&opened, directory, &job->options->lookup, SYMBOLS_LINES, why) &&
                annotate_samples(job, &opened, why);
    job->opened = NULL;
    input_close(&opened);
    return done;
}

/* Returns the name of the function to annotate, or NULL. Unless the user typed a name, this takes a
 * pass over the trace. */
static const char *name_traced_function(const annotate_job *job, trace_input *opened, failure *why)
{
    const char *typed = job->query.function, *name = typed;
    if (typed && !find_address(typed))
        return typed;
    const either_options *either = &job->options->either;
    memory_query query = {.view = typed ? MEMORY_BY_ADDRESS : MEMORY_BY_FUNCTION,
                          .simulation = either->simulation};
    memory_profile code;
    bool built = memory_profile_build(&code, &opened->source, &query, why);
    uint64_t most = 0;
    array_each(row, &code.rows) {
        uint64_t cost = memory_row_is_stand_in(row) ? 0 : measure_of(&row->counts, either->cost);
        if (typed ? is_around(row->location, typed) : cost > most)
            name = typed ? code_names_outermost(row->location)->name : row->name;
        most = MAX(most, cost);
    }
    memory_profile_free(&code);
    if (built && !name)
        fail(why, "there are no %s to annotate: filter less", measures[either->cost].key);
    return built ? name : NULL;
}

static bool annotate_trace(annotate_job *job, const char *directory, failure *why)
{
    const either_options *either = &job->options->either;
    trace_input opened;
    stack_costs costs = {0};
    annotation result = {0};
    const char *name = trace_input_open(&opened, directory, &either->trace, NAME_CODE, why)
                           ? name_traced_function(job, &opened, why)
                           : NULL;
    job->query.function = job->query.function ? name : NULL;
    bool done = name && either_trace_costs(&costs, &opened, either, KEEP_ONE_FUNCTION, name, why) &&
                (annotation_make(&result, &costs, &job->query) ||
                 fail(why, "'%.200s' did not run under these filters", name));
    if (done) {
        opened.shows_part = true;
        trace_input_print_warnings(&opened);
        job->directory = opened.directory;
        job->command = trace_input_part(&costs.memory, &opened)
                           ? trace_input_command(&costs.memory, &opened)
                           : NULL;
        const char *taken = trimmed_trace_describe(opened.source.trimmed, &result.memory);
        if (taken)
            array_push(&result.notes, taken);
        json_t *head = trace_input_json(&opened);
        either_add_json(head, either);
        print_annotation(job, opened.source.names, &result, &costs, head);
    }
    annotation_free(&result);
    stack_costs_free(&costs);
    trace_input_close(&opened);
    return done;
}

/* Whether a lone operand names the input rather than a function or its source. A path that does not
 * exist should get the message for a missing recording. */
static bool is_input(const char *operand)
{
    struct stat status;
    if (stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    if (fnmatch("*.@([ch]|[ch]pp|[ch]xx|cc|hh|cu|rs|go|[fF]*([0-9]))?(:*)", operand,
                FNM_EXTMATCH) == 0)
        return false;
    return fnmatch("*.sect", operand, 0) == 0 || fnmatch("*.trace", operand, 0) == 0 ||
           (strchr(operand, '/') && !strstr(operand, "operator"));
}

int annotate_command(int argc, char **argv)
{
    annotate_options options = {
        .context = 3, .min_share = NAN, .filter = PROFILE_EVERYTHING, .either = EITHER_DEFAULTS};
    char **operands = flags_parse(&syntax, argc, argv, &options);
    if (isnan(options.min_share))
        options.min_share = options.json ? 0 : 0.01;
    const char *directory =
        operands[0] && (operands[1] || is_input(operands[0])) ? *operands++ : NULL;
    annotate_job job = {
        .options = &options,
        .query = {*operands, options.disassemble, MIN(options.context, UINT32_MAX)},
        .window = {options.min_share, options.context, options.limit},
    };
    bool is_trace = either_is_trace(directory, &options.either);
    either_check(&options.either, is_trace, &options.filter, &options.lookup);
    failure why;
    return message_status((is_trace ? annotate_trace : annotate_recording)(&job, directory, &why),
                          &why);
}
