#include "cli/report/next.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "cli/common/next_command.h"
#include "cli/common/shell.h"

typedef struct {
    const char *command, *more, *kept;
} suggestion;

static bool is_in_program(const recording *run, const profile_row *row)
{
    array_each(process, &run->processes)
        if (row->module && strcmp(row->module, process->program) == 0)
            return true;
    return false;
}

/* Rows in parentheses stand for no function, module or phase. Among a function's callers, the one
 * to look at is the first in the user's own program. */
static const profile_row *leading_row(const profile *result)
{
    array_each(row, &result->rows)
        if (*row->name != '(' &&
            (result->view != VIEW_BOTTOM_UP || is_in_program(result->run, row)))
            return row;
    return NULL;
}

/* The program's function in which the slowest rank is furthest above the mean, if that is a good
 * part of what a rank does; or NULL. */
static const profile_row *most_uneven(const profile *result)
{
    const double noticeable_share = 0.1;
    const profile_row *found = NULL;
    double most = noticeable_share * result->total.cost / (double)MAX(result->rank_count, 1);
    array_each(row, &result->rows) {
        double excess = row->spreads ? row->spreads->self.max - row->spreads->self.mean : 0;
        if (excess > most && is_in_program(result->run, row)) {
            most = excess;
            found = row;
        }
    }
    return found;
}

static suggestion after_row(arena *memory, const profile *result, const profile_row *row)
{
    const char *name = shell_word(memory, row->name);
    switch (result->view) {
    case VIEW_FUNCTION:
        /* Of a library's function, the callers matter more than the lines. */
        if (!is_in_program(result->run, row) && !isnan(result->whole_stacks))
            return (suggestion){"sect report", "--tree bottom-up", KEEP_FILTERS};
        return (suggestion){"sect annotate", name, KEEP_FILTERS};
    case VIEW_BOTTOM_UP:
        return (suggestion){"sect annotate", name, KEEP_FILTERS};
    case VIEW_LINE:
    case VIEW_SECTION:
        return (suggestion){"sect annotate", "", KEEP_FILTERS};
    case VIEW_MODULE:
        return (suggestion){"sect report", arena_format(memory, "--module %s", name),
                            "phase thread process rank cpu function " KEEP_SPAN KEEP_LOOKUP};
    case VIEW_PHASE:
        return (suggestion){"sect timeline", "--by phase", KEEP_FILTERS};
    case VIEW_THREAD:
        return (suggestion){"sect timeline", "", KEEP_FILTERS};
    case VIEW_PROCESS:
        return (suggestion){"sect timeline", "--by process", KEEP_FILTERS};
    case VIEW_CPU:
        return (suggestion){"sect timeline", "--by cpu", KEEP_FILTERS};
    default:
        return (suggestion){"sect view", "", KEEP_LOOKUP};
    }
}

void report_print_next(const input *opened, const profile *result)
{
    if (opened->run->sections_only)
        return;
    arena memory = {0};
    const profile_row *row = leading_row(result);
    suggestion next = {"sect view", "", KEEP_LOOKUP};
    const profile_row *uneven = result->view == VIEW_FUNCTION ? most_uneven(result) : NULL;
    if (uneven)
        next = (suggestion){
            "sect report",
            arena_format(&memory, "--by rank --function %s", shell_word(&memory, uneven->name)),
            KEEP_SPAN KEEP_OWNERS};
    else if (row)
        next = after_row(&memory, result, row);
    else if (result->view == VIEW_PHASE)
        next = (suggestion){"sect timeline", "--find-phases", KEEP_FILTERS};
    next_command_print(next.command, opened->directory, next.more, next.kept);
    arena_free(&memory);
}
