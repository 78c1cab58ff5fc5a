/* The commands of sect-paths. */
#include "base/macros.h"
#include "cli/common/dispatch.h"
#include "cli/paths/commands.h"

static const command commands[] = {
    {"hot", paths_hot_command, "show the few paths that explain most of a run"},
    {"longest", paths_longest_command, "show the longest path that occurs twice"},
    {"repeats", paths_repeats_command, "list every path that is repeated"},
    {"find", paths_find_command, "say how often a path occurs, and where"},
    {"cache", paths_cache_command, "simulate the best data cache for each hot path of a trace"},
};

static const command_set sect_paths = {
    .program = "sect-paths",
    .description = "Finds the paths that a program repeats, in a trace, a recording or any text.\n",
    .examples = "  sect trace -o run.trace -- ./app\n"
                "  sect-paths hot run.trace\n",
    .first_step = "sect-paths hot",
    .command_for_path = "hot",
    .commands = commands,
    .command_count = COUNT_OF(commands),
};

int main(int argc, char **argv)
{
    return dispatch_main(&sect_paths, argc, argv);
}
