#include "cli/common/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/profile/rank_list.h"
#include "cli/common/message.h"

void input_check_filter(const profile_filter *filter)
{
    if (filter->rank && !rank_list_is_valid(filter->rank))
        usage_error("--rank cannot be '%.200s': give numbers, such as 3 or 0-3,8", filter->rank);
    if (filter->from_ns >= filter->to_ns)
        usage_error("--to must be later than --from");
}

symbols_options input_symbols_options(const lookup_options *lookup, symbols_detail detail)
{
    return (symbols_options){detail, lookup->debug_directories.items,
                             lookup->debug_directories.count, lookup->source_maps.items,
                             lookup->source_maps.count};
}

char *input_take_newest(const run_kind *kind, failure *why)
{
    char *newest = run_directory_find_newest(kind, why);
    if (newest)
        message_print("reading %s, the newest %s here", newest, kind->noun);
    return newest;
}

bool input_open(input *opened, const char *operand, const lookup_options *lookup,
                symbols_detail detail, failure *why)
{
    *opened = (input){.directory = operand};
    array_each(directory, &lookup->debug_directories)
        if (access(*directory, X_OK))
            return fail(why, "cannot search the --debug-dir %s (%s): check the path", *directory,
                        strerror(errno));
    if (!operand)
        opened->directory = opened->newest = input_take_newest(&run_recording, why);
    if (!opened->directory)
        return false;
    opened->run = recording_open(opened->directory, why);
    symbols_options options = input_symbols_options(lookup, detail);
    return opened->run &&
           code_names_open(&opened->names, opened->run, opened->directory, &options, why);
}

void input_close(input *opened)
{
    if (opened->names.symbols)
        code_names_close(&opened->names);
    if (opened->run)
        recording_close(opened->run);
    array_free(&opened->warnings);
    free(opened->newest);
}

void input_gather_warnings(input *opened)
{
    opened->warnings.count = 0;
    array_each(warning, &opened->run->warnings)
        array_push(&opened->warnings, *warning);
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(opened->names.symbols, i)); i++)
        if (note->is_warning)
            array_push(&opened->warnings, note->text);
}

void input_print_warnings(input *opened)
{
    input_gather_warnings(opened);
    message_warnings(&opened->warnings);
}

/* A tenth of the cost: better names for less than that would not change the picture. */
static bool is_weighty(const profile *result, const symbols_module *module)
{
    double cost = 0;
    array_each(row, &result->rows)
        if (module && row->module && strcmp(row->module, symbols_module_name(module)) == 0)
            cost += row->self.cost;
    return cost >= 0.1 * result->total.cost && result->view != VIEW_MODULE;
}

void input_add_hints(const input *opened, profile *result)
{
    const symbols_note *note;
    for (size_t i = 0; (note = symbols_note_at(opened->names.symbols, i)); i++)
        if (!note->is_warning && is_weighty(result, note->module))
            array_push(&result->notes, note->text);
}
