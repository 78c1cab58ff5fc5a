#include "cli/mem/trace_input.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "base/choices.h"
#include "cli/message.h"

static char *find_newest(failure *why)
{
    DIR *here = opendir(".");
    if (!here) {
        fail(why, "cannot list the current directory: %s: name a trace", strerror(errno));
        return NULL;
    }
    char *newest = NULL;
    uint64_t latest_ns = 0;
    for (const struct dirent *entry; (entry = readdir(here));) {
        bool may_be_trace = entry->d_type != DT_REG && strcmp(entry->d_name, "..") != 0;
        trace *whole = may_be_trace ? trace_open(entry->d_name, why) : NULL;
        if (!whole)
            continue;
        if (trace_process_at(whole, 0)->start_wall_ns >= latest_ns) {
            latest_ns = trace_process_at(whole, 0)->start_wall_ns;
            size_t size = strlen(entry->d_name) + 1;
            newest = memcpy(memory_resize(newest, size, 1), entry->d_name, size);
        }
        trace_close(whole);
    }
    closedir(here);
    if (!newest)
        fail(why, "no trace in the current directory: name one, or make one with 'sect trace'");
    return newest;
}

static bool choose_processes(trace_input *opened, failure *why)
{
    const char *typed = opened->options->process;
    arena memory = {0};
    choices known = {0};
    for (size_t i = 0; i < trace_process_count(opened->whole); i++) {
        const trace_process *process = trace_process_at(opened->whole, i);
        if (!typed || choices_match_owner(&known, &memory, typed, process->program, process->pid))
            array_push(&opened->processes, i);
    }
    bool any = opened->processes.count || choices_refuse(&known, "process", typed, "trace", why);
    arena_free(&memory);
    return any;
}

static bool open_trace(trace_input *opened, const char *operand, failure *why)
{
    if (!operand && (operand = opened->newest = find_newest(why)))
        message_print("reading %s, the newest trace here", operand);
    opened->whole = operand ? trace_open(operand, why) : NULL;
    if (opened->whole)
        symbols_load_names(opened->names, operand);
    return opened->whole && choose_processes(opened, why);
}

int trace_input_open(trace_input *opened, const char *operand, trace_input_options *options,
                     bool wants_fields)
{
    *opened = (trace_input){.options = options};
    failure why;
    symbols_options lookup = input_symbols_options(&options->lookup, SYMBOLS_LINES);
    variables_options naming = {wants_fields, options->types.items, options->types.count};
    if (input_check_lookup(&options->lookup, &why))
        opened->names = symbols_open(&lookup, &why);
    if (opened->names)
        opened->data = variables_open(opened->names, &naming, &why);
    if (!opened->data)
        return message_error(EXIT_USAGE, "%s", why.text);
    return open_trace(opened, operand, &why) ? EXIT_SUCCESS
                                             : message_error(EXIT_FAILURE, "%s", why.text);
}

void trace_input_close(trace_input *opened)
{
    variables_close(opened->data);
    symbols_close(opened->names);
    if (opened->whole)
        trace_close(opened->whole);
    array_free(&opened->processes);
    free(opened->newest);
    array_free(&opened->options->types);
    input_free_lookup(&opened->options->lookup);
}

void trace_input_close_reader(trace_reader *reader)
{
    if (trace_reader_damage(reader))
        message_print("warning: %s", trace_reader_damage(reader));
    trace_reader_close(reader);
}

void trace_input_print_warnings(const trace_input *opened)
{
    const char *warning;
    for (size_t i = 0; (warning = trace_warning_at(opened->whole, i)); i++)
        message_print("warning: %s", warning);
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(opened->names, i)); i++)
        if (note->is_warning)
            message_print("warning: %s", note->text);
}
