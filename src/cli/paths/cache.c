/* sect-paths cache: the best configuration of an adaptive data cache for each hot path. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/run_directory.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/paths/cache_table.h"
#include "cli/paths/commands.h"
#include "cli/paths/hot_flags.h"
#include "cli/paths/trace_front_end.h"

enum { USUAL_PATHS = 10, USUAL_LINE = 64, USUAL_MISS_CYCLES = 100, USUAL_MISS_ENERGY = 50 };

typedef struct {
    const char *table, *fixed;
    double max_slowdown;
    uint64_t miss_cycles, miss_energy;
    hot_query thresholds;
    output_options output;
    paths_input_options input;
} cache_command_options;

#define AT(field) offsetof(cache_command_options, field)

static const flag flags[] = {
    {"table", 0, FLAG_TEXT, AT(table), "FILE",
     "rows of size, ways and energy (default: six caches of 8K to 32K)"},
    {"d1", 0, FLAG_TEXT, AT(fixed), "SIZE,WAYS,LINE",
     "the fixed data cache to compare with (default: the table's largest)"},
    {"max-slowdown", 0, FLAG_GROWTH, AT(max_slowdown), "PERCENT",
     "how much longer the run may take (default: 1%)"},
    {"miss-cycles", 0, FLAG_COUNT, AT(miss_cycles), "N",
     "the cycles of a miss or a switch (default: 100)"},
    {"miss-energy", 0, FLAG_COUNT, AT(miss_energy), "N",
     "their energy, in accesses to the fixed cache (default: 50)"},
    HOT_FLAGS(AT(thresholds)),
    {"limit", 'n', FLAG_COUNT, AT(output.limit), "N",
     "take N paths, or up to 100 with 0 (default: 10)"},
    {"json", 0, FLAG_SWITCH, AT(output.json), NULL, "print JSON"},
    {"csv", 0, FLAG_SWITCH, AT(output.csv), NULL, "print CSV"},
    PATHS_INPUT_FLAGS(AT(input)),
};

static const command_syntax syntax = {
    .operands = "[TRACE]",
    .max_operands = 1,
    .description =
        "Simulates a data cache that is resized, and so emptied, where a hot path begins.\n"
        "Shows the best configuration for each path, with the energy saved and the slowdown\n"
        "against a fixed cache. With no trace named, it takes the newest in the current\n"
        "directory.\n",
    .examples = "sect-paths cache app.trace\n"
                "sect-paths cache app.trace --table caches.csv --max-slowdown 5%\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static bool make_model(const cache_command_options *options, adaptive_model *model, failure *why)
{
    *model = (adaptive_model){.miss_cycles = (double)options->miss_cycles,
                              .miss_energy = (double)options->miss_energy,
                              .max_slowdown = options->max_slowdown};
    cache_shape fixed = {.line = USUAL_LINE};
    cache_flags_read_shape("d1", options->fixed, &fixed);
    model->table = configurations_usual(fixed.line);
    if (options->table && !configurations_read(&model->table, options->table, fixed.line, why))
        return false;
    model->fixed = options->fixed ? configurations_find(&model->table, fixed)
                                  : configurations_largest(&model->table);
    if (model->fixed == model->table.count)
        usage_error(
            "--d1 %s is not in the table, so its energy is unknown: give it a row with --table",
            options->fixed);
    return true;
}

static bool study_trace(const cache_command_options *options, paths_input *opened,
                        const adaptive_model *model, failure *why)
{
    if (!opened->run.total_weight)
        return fail(why, "nothing ran in what was chosen of %s", opened->path);
    hot_query query = options->thresholds;
    query.limit = MIN(options->output.limit ?: UINT64_MAX, ADAPTIVE_MAX_PATHS);
    path_list hot = hot_flags_search(opened, query);
    traced_paths *traced = opened->state;
    adaptive_study study;
    bool done = adaptive_find(&study, model, &hot, &traced->reduced,
                              trace_front_end_pass(opened, "simulating"), why);
    progress_clear(&traced->input.line);
    if (done)
        cache_table_print(opened, &hot, &study, &options->output);
    adaptive_free(&study);
    path_list_free(&hot);
    return done;
}

static bool check_is_trace(const char *directory, failure *why)
{
    if (strcmp(directory, "-") != 0 && access(directory, F_OK) != 0)
        return fail(why, "cannot open %s: %s", directory, strerror(errno));
    return run_directory_kind(directory) == &run_trace ||
           fail(why,
                "%s is not a trace, and only a trace has the accesses to replay: make one with "
                "'sect trace'",
                directory);
}

int paths_cache_command(int argc, char **argv)
{
    cache_command_options options = {.max_slowdown = 0.01,
                                     .thresholds = HOT_USUAL,
                                     .miss_cycles = USUAL_MISS_CYCLES,
                                     .miss_energy = USUAL_MISS_ENERGY,
                                     .output = {.limit = USUAL_PATHS},
                                     .input = PATHS_INPUT_USUAL};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    output_check(&options.output);
    hot_flags_check(&options.thresholds);
    failure why;
    adaptive_model model;
    if (!make_model(&options, &model, &why))
        return message_failure(&why);
    char *newest = operand ? NULL : input_take_newest(&run_trace, &why);
    operand = operand ?: newest;
    paths_input opened = {0};
    bool done = operand && check_is_trace(operand, &why) &&
                paths_input_open(&opened, operand, &options.input, &why) &&
                study_trace(&options, &opened, &model, &why);
    paths_input_close(&opened);
    free(newest);
    return message_status(done, &why);
}
