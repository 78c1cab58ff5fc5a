/* The text files of sect-paths: tokens or lines to search, and a table of caches. */
#include <stdlib.h>

#include "analysis/paths/trace/configurations.h"
#include "cli/common/message.h"
#include "cli/paths/commands.h"
#include "fuzz/harness/command.h"
#include "fuzz/harness/target.h"

static int read_table(int argc, char **argv)
{
    configuration_table table;
    failure why;
    if (!configurations_read(&table, argv[argc - 1], 64, &why))
        return message_error(EXIT_FAILURE, "%s", why.text);
    arena memory = {0};
    for (unsigned row = 0; row < table.count; row++) {
        expect(configurations_find(&table, table.rows[row].shape) == row, "a cache is there twice");
        expect(table.rows[row].energy > 0 && cache_shape_sets(table.rows[row].shape) > 0,
               "%s cannot be simulated", configurations_name(&memory, &table, row));
    }
    arena_free(&memory);
    return EXIT_SUCCESS;
}

static const fuzz_command commands[] = {
    {read_table, "table input"},
    {paths_hot_command, "hot input"},
    {paths_hot_command, "hot input --grain line --json"},
    {paths_hot_command, "hot input --window 2:40 --path 1"},
    {paths_longest_command, "longest input --json"},
    {paths_repeats_command, "repeats input --grain line"},
    {paths_repeats_command, "repeats input --length 3 --limit 20 --csv"},
    {paths_find_command, "find input --step a --step b --json"},
};

static void run(size_t variant, decoder input)
{
    target_write("input", input);
    command_run(&commands[variant]);
}

const fuzz_target target = {.variant_count = COUNT_OF(commands), .run = run};
