#include "cli/common/trace_input.h"

#include <string.h>

#include "base/units.h"
#include "cli/common/message.h"
#include "output/json.h"
#include "output/table.h"

bool trace_input_parse_window(const char *typed, replay_filter *filter)
{
    const char *colon = strchr(typed, ':');
    char from[32] = "";
    if (!colon || (size_t)(colon - typed) >= sizeof from)
        return false;
    memcpy(from, typed, (size_t)(colon - typed));
    return (!*from || units_parse_count(from, &filter->from)) &&
           (!colon[1] || units_parse_count(colon + 1, &filter->to)) && filter->from < filter->to;
}

static replay_filter make_filter(const trace_options *options)
{
    replay_filter filter = {options->phase,    options->thread,   options->process,
                            options->function, options->variable, 0,
                            UINT64_MAX};
    if (options->window && !trace_input_parse_window(options->window, &filter))
        usage_error("--window cannot be '%s': give FROM:TO in instructions, such as 10M:20M or 1G:",
                    options->window);
    return filter;
}

void trace_input_check(const trace_options *options)
{
    make_filter(options);
}

static bool open_names(trace_input *opened, const trace_options *options, trace_naming naming,
                       failure *why)
{
    replay_source *source = &opened->source;
    symbols_options lookup = input_symbols_options(&options->lookup, SYMBOLS_LINES);
    source->names = symbols_open(&lookup, why);
    if (!source->names)
        return false;
    symbols_load_names(source->names, opened->directory);
    if (naming == NAME_CODE && !options->variable)
        return true;
    variables_options wanted = {naming == NAME_FIELDS, options->types.items, options->types.count};
    source->data = variables_open(source->names, &wanted, why);
    return source->data;
}

bool trace_input_open(trace_input *opened, const char *operand, const trace_options *options,
                      trace_naming naming, failure *why)
{
    char *newest = operand ? NULL : input_take_newest(&run_trace, why);
    *opened =
        (trace_input){.directory = operand ?: newest,
                      .newest = newest,
                      .line = progress_start("reading the trace"),
                      .source = {.progress = progress_update, .progress_context = &opened->line}};
    if (!opened->directory)
        return false;
    opened->source.whole = trace_open(opened->directory, why);
    opened->source.filter = make_filter(options);
    opened->source.rules = input_frame_rules(&options->lookup);
    return opened->source.whole && open_names(opened, options, naming, why);
}

void trace_input_close(trace_input *opened)
{
    progress_clear(&opened->line);
    trimmed_trace_free(opened->source.trimmed);
    if (opened->source.data)
        variables_close(opened->source.data);
    if (opened->source.names)
        symbols_close(opened->source.names);
    if (opened->source.whole)
        trace_close(opened->source.whole);
    array_free(&opened->warnings);
    arena_free(&opened->memory);
    free(opened->newest);
}

void trace_input_gather_warnings(trace_input *opened)
{
    progress_clear(&opened->line);
    const char *warning;
    for (size_t i = 0; (warning = trace_warning_at(opened->source.whole, i)); i++)
        array_push(&opened->warnings, warning);
    if (*opened->source.damage)
        array_push(&opened->warnings, opened->source.damage);
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(opened->source.names, i)); i++)
        if (note->is_warning)
            array_push(&opened->warnings, note->text);
    const char *idle = trimmed_trace_idle_pattern(opened->source.trimmed);
    if (idle)
        array_push(
            &opened->warnings,
            arena_format(&opened->memory,
                         "'%.200s' is in the name of no function, file or module that was counted",
                         idle));
}

void trace_input_print_warnings(trace_input *opened)
{
    trace_input_gather_warnings(opened);
    message_warnings(&opened->warnings);
    arena memory = {0};
    const char *part = trace_input_part(&memory, opened);
    if (part && !opened->shows_part)
        message_print("note: %s is only part of the run: it was %s", opened->directory, part);
    arena_free(&memory);
}

bool trace_input_is_filtered(const trace_input *opened)
{
    return replay_is_filtered(&opened->source.filter);
}

/* The instructions that ran while tracing was off, and in `kept` the others. */
static uint64_t count_skipped(const trace *whole, uint64_t *kept)
{
    uint64_t skipped = *kept = 0;
    for (size_t i = 0; i < trace_process_count(whole); i++) {
        skipped += trace_process_at(whole, i)->totals.skipped;
        *kept += trace_process_at(whole, i)->totals.instructions;
    }
    return skipped;
}

const char *trace_input_part(arena *memory, const trace_input *opened)
{
    uint64_t kept, skipped = count_skipped(opened->source.whole, &kept);
    return skipped ? arena_format(memory, "traced for %s of its %s instructions",
                                  table_count_text(memory, kept),
                                  table_count_text(memory, kept + skipped))
                   : NULL;
}

const char *trace_input_command(arena *memory, const trace_input *opened)
{
    const char *command =
        table_printable(memory, trace_process_at(opened->source.whole, 0)->command);
    const char *part = trace_input_part(memory, opened);
    return part ? arena_format(memory, "%s (%s)", command, part) : command;
}

json_t *trace_input_json(const trace_input *opened)
{
    const trace *whole = opened->source.whole;
    uint64_t kept;
    json_t *head = json_object();
    json_put_text(head, "trace", opened->directory);
    json_put_text(head, "command", trace_process_at(whole, 0)->command);
    json_put_flag(head, "complete", !trace_warning_at(whole, 0) && !*opened->source.damage);
    json_put_count(head, "skipped_instructions", count_skipped(whole, &kept));
    json_put_texts(head, "warnings", &opened->warnings);
    return head;
}

const char *trace_input_lost_names(const trace_input *opened)
{
    const symbols *names = opened->source.names;
    const symbols_note *note;
    for (size_t i = 0; names && (note = symbols_note_at(names, i)); i++)
        if (note->is_warning)
            return note->text;
    return NULL;
}
