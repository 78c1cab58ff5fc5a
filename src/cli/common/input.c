#include "cli/common/input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/profile/rank_list.h"
#include "base/text.h"
#include "cli/common/message.h"
#include "cli/common/progress.h"
#include "output/json.h"

void input_check_filter(const profile_filter *filter)
{
    if (filter->rank && !rank_list_is_valid(filter->rank))
        usage_error("--rank cannot be '%.200s': give numbers, such as 3 or 0-3,8", filter->rank);
    bool are_alike = profile_is_from_end(filter->from_ns) == profile_is_from_end(filter->to_ns);
    if ((are_alike && filter->from_ns >= filter->to_ns) || !filter->to_ns)
        usage_error("--to must be later than --from");
}

static bool allows_downloads = true;

void input_allow_downloads(bool allows)
{
    allows_downloads = allows;
}

static void show_download(const char *path, double done)
{
    static char buffer[64]; /* So that the line fits a narrow terminal. */
    static progress line;
    if (!path) {
        progress_clear(&line);
        line.activity = NULL;
        return;
    }
    if (!line.activity) {
        text activity = TEXT_IN(buffer);
        text_add(&activity, "asking debuginfod for ");
        text_add_printable(&activity, text_base_name(path));
        line = progress_start(buffer);
    }
    progress_update(&line, done);
}

symbols_options input_symbols_options(const lookup_options *lookup, symbols_detail detail)
{
    frame_rules rules = input_frame_rules(lookup);
    return (symbols_options){frame_rules_hide_any(&rules) ? SYMBOLS_LINES : detail,
                             lookup->debug_directories.items,
                             lookup->debug_directories.count,
                             lookup->source_maps.items,
                             lookup->source_maps.count,
                             allows_downloads ? show_download : NULL};
}

frame_rules input_frame_rules(const lookup_options *lookup)
{
    return (frame_rules){lookup->own,
                         {lookup->own_code.items, lookup->own_code.count},
                         {lookup->hidden.items, lookup->hidden.count}};
}

void input_refuse_rules(const lookup_options *lookup, const char *what)
{
    frame_rules rules = input_frame_rules(lookup);
    if (frame_rules_hide_any(&rules))
        usage_error("in this command, --%s is for recordings, and this is %s: leave it out",
                    rules.own           ? "own"
                    : rules.added.count ? "own-code"
                                        : "hide",
                    what);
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
    if (!opened->run ||
        !code_names_open(&opened->names, opened->run, opened->directory, &options, why))
        return false;
    frame_rules rules = input_frame_rules(lookup);
    opened->judge.rules = rules;
    trimmed_stacks_apply(&opened->names, &rules);
    return !opened->names.trimmed || !opened->run->sections_only ||
           fail(why, "this recording was made with --sections-only, so it has no stacks to trim: "
                     "leave out --own and --hide, or record again without it");
}

void input_close(input *opened)
{
    if (opened->names.symbols)
        code_names_close(&opened->names);
    if (opened->run)
        recording_close(opened->run);
    own_code_free(&opened->judge);
    array_free(&opened->warnings);
    free(opened->newest);
}

static own_code *judge_of(input *opened)
{
    opened->judge.names = trimmed_stacks_whole(&opened->names);
    own_code_update(&opened->judge);
    return &opened->judge;
}

bool input_has_local_code(input *opened)
{
    return own_code_was_built(judge_of(opened));
}

bool input_row_is_own(input *opened, const profile_row *row)
{
    if (!row->function || row->function->is_stand_in)
        return false;
    symbols_frame frame = {row->function, row->line ? row->file : NULL, row->line};
    return own_code_is_own(judge_of(opened), row->module_index, &frame);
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
    const char *idle = trimmed_stacks_idle_pattern(&opened->names);
    if (idle)
        array_push(&opened->warnings,
                   arena_format(&opened->run->memory,
                                "'%.200s' is in the name of no sampled function, file or module",
                                idle));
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
    const char *taken = trimmed_stacks_describe(&opened->names, &result->memory);
    if (taken)
        array_push(&result->notes, taken);
}

void input_put_cost(json_t *head, const recording_cost *cost)
{
    json_put_text(head, "event", cost->run->event);
    json_put_text(head, "cost", cost->name);
    json_put_text(head, "unit", cost_unit_name(cost->unit));
}
