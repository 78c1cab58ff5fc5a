/* Each suggestion is a step nearer to a line that the user can change: from who ran and when, to
 * the user's own lines there, to their source. */
#include "cli/report/next.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"
#include "output/print.h"

typedef struct {
    const char *command, *more, *kept;
} suggestion;

/* The flags to keep beside a filter of the suggestion's own. A later flag would override it. */
static const char *keep_but(arena *memory, const char *dropped)
{
    const char *all = " " KEEP_FILTERS, *word = arena_format(memory, " %s ", dropped);
    const char *at = strstr(all, word);
    return at ? arena_format(memory, "%.*s %s", (int)(at - all), all, at + strlen(word)) : all;
}

/* The user's lines, in the part of the run that a filter takes; `filter` may be NULL. */
static suggestion to_own_lines(arena *memory, const char *filter, const char *value)
{
    if (!filter)
        return (suggestion){"sect report", NEXT_OWN_LINES, KEEP_FILTERS};
    return (suggestion){
        "sect report",
        arena_format(memory, NEXT_OWN_LINES " --%s %s", filter, shell_word(memory, value)),
        keep_but(memory, filter)};
}

static suggestion to_source(arena *memory, const profile_row *row, bool with_own)
{
    const char *name =
        row->line ? text_base_name(row->file) : next_command_function(memory, row->function);
    return (suggestion){
        "sect annotate",
        arena_format(memory, "%s%s", shell_word(memory, name), with_own ? " --own" : ""),
        KEEP_FILTERS};
}

/* Rows in parentheses stand for no code, owner or phase. In a tree, a parent leads only by what
 * lies under it. */
static const profile_row *costliest_row(const profile *result)
{
    const profile_row *found = NULL;
    array_each(row, &result->rows) {
        bool is_real =
            row->function && !row->data ? !row->function->is_stand_in : *row->name != '(';
        if (is_real && row->self.samples > 0 && (!found || row->self.cost > found->self.cost))
            found = row;
    }
    return found;
}

/* The user's function in which the slowest rank is furthest above the mean, if that is a good part
 * of what a rank does; or NULL. */
static const profile_row *most_uneven(input *opened, const profile *result)
{
    const double noticeable_share = 0.1;
    const profile_row *found = NULL;
    double most = noticeable_share * result->total.cost / (double)MAX(result->rank_count, 1);
    array_each(row, &result->rows) {
        double excess = row->spreads ? row->spreads->self.max - row->spreads->self.mean : 0;
        if (excess > most && input_row_is_own(opened, row)) {
            most = excess;
            found = row;
        }
    }
    return found;
}

/* Ranks that wait in MPI are as busy as the others. */
static const profile_row *busiest_rank(const profile *result)
{
    const profile_row *found = NULL;
    double most = 0;
    array_each(row, &result->rows) {
        double work = row->self.cost - (isnan(row->mpi_cost) ? 0 : row->mpi_cost);
        if (row->rank && row->self.samples > 0 && (!found || work > most)) {
            most = work;
            found = row;
        }
    }
    return found;
}

static suggestion after_row(arena *memory, input *opened, const profile *result,
                            const profile_row *row)
{
    const profile_row *rank = result->view == VIEW_RANK ? busiest_rank(result) : NULL;
    if (rank)
        return to_own_lines(memory, "rank", arena_format(memory, "%d", rank->rank->number));
    switch (result->view) {
    case VIEW_FUNCTION:
    case VIEW_LINE:
        if (input_row_is_own(opened, row))
            return to_source(memory, row, false);
        break;
    case VIEW_DATA:
        return (suggestion){"sect annotate",
                            shell_word(memory, next_command_function(memory, row->function)),
                            keep_but(memory, "function")};
    case VIEW_REASON:
    case VIEW_LOCK: /* These imply a cost, which the next command must be told. */
        return (suggestion){
            "sect report",
            arena_format(memory, "--cost %s " NEXT_OWN_LINES,
                         result->view == VIEW_LOCK ? "blocked" : result->cost->name),
            keep_but(memory, "cost")};
    case VIEW_MODULE:
        return to_own_lines(memory, "module", row->name);
    case VIEW_PHASE:
        return to_own_lines(memory, "phase", row->name);
    case VIEW_THREAD:
        if (row->thread->tid)
            return to_own_lines(memory, "thread", arena_format(memory, "%d", row->thread->tid));
        break;
    case VIEW_PROCESS:
        return to_own_lines(memory, "process", arena_format(memory, "%d", row->process->pid));
    default:
        break;
    }
    return to_own_lines(memory, NULL, NULL);
}

/* Only a trace can count misses. */
static void print_trace_command(const recording *run, const symbols_function *function)
{
    arena memory = {0};
    const char *line = "sect trace";
    if (!function->is_unnamed && !function->is_stand_in)
        line = arena_format(&memory, "%s --function %s", line,
                            shell_word(&memory, next_command_function(&memory, function)));
    line = arena_format(&memory, "%s --", line);
    const recording_process *first = recording_first_process(run);
    char *rest = arena_string(&memory, first->command);
    if (first->flags & PROCESS_ROUGH_COMMAND)
        rest = arena_format(&memory, "%s ARGUMENTS...", strsep(&rest, " "));
    for (const char *word; (word = strsep(&rest, " "));)
        line = arena_format(&memory, "%s %s", line, shell_word(&memory, word));
    print_line("To count the misses: %s", line);
    arena_free(&memory);
}

void report_print_next(input *opened, const profile *result, const own_lines *own)
{
    if (opened->run->sections_only)
        return;
    arena memory = {0};
    const profile_row *row = costliest_row(result);
    if (row && row->data)
        print_trace_command(opened->run, row->function);
    const profile_row *uneven = result->view == VIEW_FUNCTION ? most_uneven(opened, result) : NULL;
    suggestion next = {"sect view", "", "cost " KEEP_LOOKUP};
    if (uneven)
        next = (suggestion){
            "sect report",
            arena_format(&memory, "--by rank --function %s",
                         shell_word(&memory, next_command_function(&memory, uneven->function))),
            "cost " KEEP_SPAN KEEP_OWNERS};
    else if (own->leads)
        next = to_source(&memory, own_lines_first(own), true);
    else if (row)
        next = after_row(&memory, opened, result, row);
    else if (result->view == VIEW_PHASE)
        next = (suggestion){"sect timeline", "--find-phases", KEEP_FILTERS};
    next_command_print(next.command, opened->directory, next.more, next.kept);
    arena_free(&memory);
}
