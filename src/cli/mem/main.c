/* The commands of sect-mem. */
#include "base/macros.h"
#include "cli/common/dispatch.h"
#include "cli/mem/commands.h"

static const command commands[] = {
    {"report", mem_report_command, "show what misses the cache, and why"},
    {"reuse", mem_reuse_command, "show reuse distances, and the misses of every cache size"},
    {"sharing", mem_sharing_command, "show the lines that threads share, truly or falsely"},
    {"conflicts", mem_conflicts_command, "show which data evicts which"},
    {"what-if", mem_what_if_command, "replay with another layout, or find a better one"},
    {"dump", mem_dump_command, "print every access, with the element that it touched"},
};

static const command_set sect_mem = {
    .program = "sect-mem",
    .description = "Shows how a traced program uses memory, by variable and by field.\n",
    .examples = "  sect trace -o run.trace -- ./app\n"
                "  sect-mem report run.trace --by field\n",
    .first_step = "sect trace ./app",
    .command_for_path = "report",
    .commands = commands,
    .command_count = COUNT_OF(commands),
};

int main(int argc, char **argv)
{
    return dispatch_main(&sect_mem, argc, argv);
}
