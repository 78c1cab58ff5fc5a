/* sect-paths hot: the few paths that explain most of a run. */
#include <inttypes.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/next_command.h"
#include "cli/paths/commands.h"
#include "cli/paths/hot_flags.h"
#include "cli/paths/step_table.h"
#include "output/print.h"

/* The list, and the steps of its first paths, then fit on about one screen. */
enum { TEXT_PATHS = 10, DETAILED_PATHS = 3, DETAILED_STEPS = 12 };

typedef struct {
    uint64_t rank;
    hot_query thresholds;
    output_options output;
    paths_input_options input;
} hot_command_options;

#define AT(field) offsetof(hot_command_options, field)

static const flag flags[] = {
    {"path", 0, FLAG_COUNT, AT(rank), "N", "only the Nth path, with all its steps"},
    HOT_FLAGS(AT(thresholds)),
    {"limit", 'n', FLAG_COUNT, AT(output.limit), "N",
     "show N paths, or all with 0 (default: 10 in text)"},
    {"json", 0, FLAG_SWITCH, AT(output.json), NULL, "print JSON"},
    {"csv", 0, FLAG_SWITCH, AT(output.csv), NULL, "print CSV"},
    CACHE_FLAGS(AT(input.caches)),
    PATHS_INPUT_FLAGS(AT(input)),
};

static const command_syntax syntax = {
    .operands = "[INPUT]",
    .max_operands = 1,
    .description =
        "Shows the few paths that explain most of a trace, a recording or a text file. No\n"
        "step is counted twice. With no input named, it takes what is piped in, or else the\n"
        "newest trace or recording in the current directory.\n",
    .examples = "sect-paths hot app.trace\n"
                "sect-paths hot app.sect --function solve\n"
                "cut -d '(' -f 1 strace.log | sect-paths hot\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static void print_coverage(const paths_input *opened, const path_list *found)
{
    arena memory = {0};
    const char *units =
        opened->units ?: arena_format(&memory, "%ss", paths_grain_name(opened->grain));
    double covered = (double)path_list_covered(found, &opened->run);
    print_prose("\nListed: %.1f%% of the %s.%s Reuse is the steps between occurrences.",
                100 * covered / (double)opened->run.total_weight, units,
                path_table_has_each(opened)
                    ? arena_format(&memory, " Each is the %s in one occurrence.", units)
                    : "");
    arena_free(&memory);
}

static void print_absence(const paths_input *opened, double least)
{
    bool is_plain = sequence_step_count(&opened->run) == opened->run.symbols.count - 1 &&
                    !(opened->run.threads.count && opened->run.threads.items->turns);
    if (opened->front == &recording_front_end && is_plain)
        print_prose("Nothing repeats: the samples never come back to a stage that they have left.");
    else
        print_prose("No repeated path covers %g%% of it%s.", 100 * least,
                    least > 0 ? " and passes the other thresholds" : "");
    if (opened->front == &recording_front_end)
        print_prose(
            "A stage must last a few samples to be seen: record with a higher -F, or use 'sect "
            "trace'.");
}

static void print_next_path(const paths_input *opened)
{
    print_blank();
    next_command_print("sect-paths hot", opened->path, "--path 1",
                       "grain min-coverage min-local-coverage max-reuse-distance min-length "
                       "max-length " KEEP_FILTERS KEEP_CACHES);
}

static void print_next_report(const paths_input *opened)
{
    print_blank();
    next_command_print("sect report", opened->path, opened->cost_flag ?: "", KEEP_FILTERS);
}

static void print_hot(const hot_command_options *options, const paths_input *opened,
                      const path_list *found, double least)
{
    bool is_one = options->rank != NOT_GIVEN, is_text = output_is_text(&options->output);
    path_report report = {opened, found, true, is_one ? options->rank - 1 : 0};
    if (is_text)
        path_table_print_title(opened);
    path_table_print(&report, &options->output);
    if (!is_text)
        return;
    if (found->paths.count)
        print_coverage(opened, found);
    else
        print_absence(opened, least);
    size_t detailed = is_one || opened->units ? MIN(found->paths.count, DETAILED_PATHS) : 0;
    for (size_t i = 0; i < detailed; i++) {
        step_table_print(&report, i, is_one ? UINT32_MAX : DETAILED_STEPS);
        if (opened->front->print_finding)
            opened->front->print_finding(opened, found, i);
    }
    if (!found->paths.count && opened->front == &recording_front_end)
        print_next_report(opened);
    else if (!found->paths.count)
        path_table_print_next(opened, "repeats");
    else if (!is_one)
        print_next_path(opened);
    else if (!path_table_print_next_lines(opened, found->paths.items))
        print_line("\nNext: add --json for the position of every occurrence");
}

/* Leaves only the last. */
static void keep_last(path_list *found)
{
    path *paths = found->paths.items, last = paths[found->paths.count - 1];
    paths[found->paths.count - 1] = paths[0];
    paths[0] = last;
    path_list_keep(found, 1);
    found->left_out = 0;
}

static bool show_hot(const hot_command_options *options, paths_input *opened, failure *why)
{
    hot_query query = options->thresholds;
    const output_options *output = &options->output;
    bool is_one = options->rank != NOT_GIVEN;
    query.limit = is_one                                                 ? options->rank
                  : output->limit == NOT_GIVEN && output_is_text(output) ? TEXT_PATHS
                                                                         : output_limit(output);
    path_list found = hot_flags_search(opened, query);
    bool done = !is_one || found.paths.count == options->rank ||
                fail(why, "there is no path %" PRIu64 ": the list has %zu", options->rank,
                     found.paths.count);
    if (done && is_one)
        keep_last(&found);
    done = done && (!opened->front->measure || opened->front->measure(opened, &found, why));
    progress_clear(&opened->line);
    if (done)
        print_hot(options, opened, &found, query.min_coverage);
    path_list_free(&found);
    return done;
}

int paths_hot_command(int argc, char **argv)
{
    hot_command_options options = {.rank = NOT_GIVEN,
                                   .thresholds = HOT_USUAL,
                                   .output = OUTPUT_DEFAULTS,
                                   .input = PATHS_INPUT_USUAL};
    options.input.is_for_hot = true;
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    output_check(&options.output);
    hot_flags_check(&options.thresholds);
    if (!options.rank)
        usage_error("--path counts from 1");
    failure why;
    paths_input opened;
    bool done = paths_input_open(&opened, operand, &options.input, &why) &&
                show_hot(&options, &opened, &why);
    paths_input_close(&opened);
    return message_status(done, &why);
}
