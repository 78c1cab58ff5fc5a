/* sect-paths cache: the best configuration of an adaptive data cache for each hot path. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analysis/run_directory.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/percent_flag.h"
#include "cli/paths/cache_table.h"
#include "cli/paths/commands.h"
#include "cli/paths/hot_flags.h"
#include "cli/paths/trace_front_end.h"

enum { USUAL_PATHS = 10, USUAL_LINE = 64, USUAL_MISS_CYCLES = 100, USUAL_MISS_ENERGY = 50 };

typedef struct {
    const char *table, *fixed, *max_slowdown;
    uint64_t miss_cycles, miss_energy;
    hot_options thresholds;
    output_options output;
    paths_input_options input;
} cache_command_options;

#define AT(field) offsetof(cache_command_options, field)

static const flag flags[] = {
    {"table", 0, FLAG_TEXT, AT(table), "FILE",
     "rows of size, ways and energy (default: six caches of 8K to 32K)"},
    {"d1", 0, FLAG_TEXT, AT(fixed), "SIZE,WAYS,LINE",
     "the fixed data cache to compare with (default: the table's largest)"},
    {"max-slowdown", 0, FLAG_TEXT, AT(max_slowdown), "PERCENT",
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

static int make_model(const cache_command_options *options, adaptive_model *model)
{
    *model = (adaptive_model){.miss_cycles = (double)options->miss_cycles,
                              .miss_energy = (double)options->miss_energy};
    failure why;
    if (!percent_flag_read("max-slowdown", options->max_slowdown, PERCENT_OF_GROWTH,
                           &model->max_slowdown, &why))
        return message_error(EXIT_USAGE, "%s", why.text);
    cache_shape fixed = {.line = USUAL_LINE};
    if (options->fixed && !cache_shape_parse(options->fixed, &fixed, &why))
        return message_error(EXIT_USAGE, "--d1 cannot be '%s': %s", options->fixed, why.text);
    model->table = configurations_usual(fixed.line);
    if (options->table && !configurations_read(&model->table, options->table, fixed.line, &why))
        return message_error(EXIT_FAILURE, "%s", why.text);
    model->fixed = options->fixed ? configurations_find(&model->table, fixed)
                                  : configurations_largest(&model->table);
    if (model->fixed == model->table.count)
        return message_error(EXIT_USAGE,
                             "--d1 %s is not in the table, so its energy is unknown: give it a row "
                             "with --table",
                             options->fixed);
    return EXIT_SUCCESS;
}

static int study_trace(const cache_command_options *options, paths_input *opened, hot_query query,
                       const adaptive_model *model)
{
    if (!opened->run.total_weight)
        return message_error(EXIT_FAILURE, "nothing ran in what was chosen of %s", opened->path);
    query.limit = MIN(options->output.limit ?: UINT64_MAX, ADAPTIVE_MAX_PATHS);
    path_list hot = hot_flags_search(opened, query);
    traced_paths *traced = opened->state;
    failure why;
    adaptive_study study;
    bool done = adaptive_find(&study, model, &hot, &traced->reduced,
                              trace_front_end_pass(opened, "simulating"), &why);
    progress_clear(&traced->input.line);
    if (done)
        cache_table_print(opened, &hot, &study, &options->output);
    adaptive_free(&study);
    path_list_free(&hot);
    return done ? EXIT_SUCCESS : message_error(EXIT_FAILURE, "%s", why.text);
}

static int open_and_study(const cache_command_options *options, const char *directory,
                          hot_query query, const adaptive_model *model)
{
    if (strcmp(directory, "-") != 0 && access(directory, F_OK) != 0)
        return message_error(EXIT_FAILURE, "cannot open %s: %s", directory, strerror(errno));
    if (run_directory_kind(directory) != &run_trace)
        return message_error(EXIT_FAILURE,
                             "%s is not a trace, and only a trace has the accesses to replay: make "
                             "one with 'sect trace'",
                             directory);
    paths_input opened;
    int status = paths_input_open(&opened, directory, &options->input)
                     ?: study_trace(options, &opened, query, model);
    paths_input_close(&opened);
    return status;
}

static int run_cache(const cache_command_options *options, const char *operand)
{
    failure why;
    hot_query query;
    adaptive_model model;
    if (!output_check(&options->output, &why) ||
        !hot_flags_read(&options->thresholds, &query, &why))
        return message_error(EXIT_USAGE, "%s", why.text);
    int status = make_model(options, &model);
    if (status != EXIT_SUCCESS || operand)
        return status ?: open_and_study(options, operand, query, &model);
    char *newest = input_take_newest(&run_trace, &why);
    if (!newest)
        return message_error(EXIT_FAILURE, "%s", why.text);
    status = open_and_study(options, newest, query, &model);
    free(newest);
    return status;
}

int paths_cache_command(int argc, char **argv)
{
    cache_command_options options = {.max_slowdown = "1%",
                                     .miss_cycles = USUAL_MISS_CYCLES,
                                     .miss_energy = USUAL_MISS_ENERGY,
                                     .output = {.limit = USUAL_PATHS},
                                     .input = PATHS_INPUT_USUAL};
    int status = run_cache(&options, *flags_parse(&syntax, argc, argv, &options));
    trace_input_free_options(&options.input.trace);
    return status;
}
