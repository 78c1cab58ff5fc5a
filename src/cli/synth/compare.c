/* sect-synth compare: how closely a replay follows the original. */
#include <math.h>
#include <string.h>

#include "analysis/page/page.h"
#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/synth/commands.h"
#include "cli/synth/compare_table.h"
#include "cli/synth/load_input.h"

/* Lengths that differ by less than this share are not worth a warning. */
static const double ALIKE = 0.05;
/* With this many ticks, chance moves a busy thread's system time by at most 0.05 cores. */
enum { TICKS_IN_SLICE = 100, FEWEST_LONG_SLICES = 6 };

typedef struct {
    const char *page;
    bool stretch;
    load_input_options input;
    output_options output;
} compare_options;

#define AT(field) offsetof(compare_options, field)

static const flag flags[] = {
    {"output", 'o', FLAG_FILE, AT(page), "FILE", "also write a page with both curves overlaid"},
    {"stretch", 0, FLAG_SWITCH, AT(stretch), NULL, "fit B's length to A's, for a slower machine"},
    SLICE_FLAGS(AT(input)),
    OUTPUT_FLAGS(AT(output)),
};

static const command_syntax syntax = {
    .operands = "A B",
    .max_operands = 2,
    .description = "Shows how closely each metric of B follows that of A: two recordings by time,\n"
                   "or two traces by instructions. Either may also be a CSV of targets or a load\n"
                   "model. The error is the sum of the slices' differences over the sum of A.\n",
    .examples = "sect-synth compare app.sect replay.sect\n"
                "sect-synth compare app.trace load.trace -o curves.html\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static void stretch(load_model *steps, double factor)
{
    double exact = 0, whole = 0;
    array_each(step, &steps->slices) {
        step->seconds *= factor;
        exact += (double)step->instructions * factor;
        step->instructions = (uint64_t)(round(exact) - whole);
        whole = round(exact);
    }
}

static void note_differences(compared_runs *runs, const compare_options *options)
{
    double shorter = fmin(runs->lengths[0], runs->lengths[1]);
    if (!options->stretch && fabs(runs->lengths[1] / runs->lengths[0] - 1) > ALIKE)
        array_push(
            &runs->warnings,
            arena_format(&runs->memory,
                         "the lengths differ, so only the first %s can be compared: see --stretch",
                         compare_length_text(runs, shorter)));
    metric_set has[2] = {model_metrics(&runs->cut[0]), model_metrics(&runs->cut[1])};
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_in(has[0] & ~has[1], id))
            array_push(
                &runs->warnings,
                arena_format(&runs->memory, "%s is left out, since B lacks it", metrics[id].name));
}

/* Kernels split CPU time into user and system by where their ticks fall, and a thread's faults are
 * read at its samples, which in the kernel come with the tick. So these two are judged over several
 * slices together, while enough are left for a correlation. */
static void cut_for_ticks(compared_runs *runs, const load_input both[2])
{
    double tick = fmax(both[0].run.tick_seconds, both[1].run.tick_seconds);
    size_t count = runs->ends.count;
    size_t joined = MIN((size_t)ceil(TICKS_IN_SLICE * tick / runs->ends.items[0] - 0.01),
                        count / FEWEST_LONG_SLICES);
    positions ends = {0};
    for (size_t end = joined; joined > 1 && end <= count; end += joined)
        array_push(&ends, runs->ends.items[(end + joined > count ? count : end) - 1]);
    for (int run = 0; run < 2; run++)
        runs->long_cut[run] = series_cut(&runs->cut[run], &ends);
    array_free(&ends);
}

static bool cut_alike(compared_runs *runs, load_input both[2], const compare_options *options,
                      failure *why)
{
    load_model *first = &both[0].run.steps, *second = &both[1].run.steps;
    series_join_cores(first);
    series_join_cores(second);
    if (model_is_timed(first) != model_is_timed(second))
        return fail(why,
                    "%s goes by time and %s by instructions: give two recordings, or two traces",
                    runs->names[!model_is_timed(first)], runs->names[model_is_timed(first)]);
    if (!(model_metrics(first) & model_metrics(second)))
        return fail(why,
                    "%s and %s have no metric in common: ipc and misses need a recording "
                    "with hardware counters",
                    runs->names[0], runs->names[1]);
    runs->are_files = both[0].is_file && both[1].is_file;
    runs->lengths[0] = series_length(first);
    runs->lengths[1] = series_length(second);
    if (options->stretch)
        stretch(second, runs->lengths[0] / runs->lengths[1]);
    runs->ends =
        load_input_ends(both, fmin(runs->lengths[0], series_length(second)), &options->input);
    for (int run = 0; run < 2; run++)
        runs->cut[run] = series_cut(&both[run].run.steps, &runs->ends);
    if (!options->input.slice && !both[0].is_file)
        cut_for_ticks(runs, both);
    return true;
}

static bool show(compared_runs *runs, const compare_options *options, failure *why)
{
    note_differences(runs, options);
    if (options->page &&
        !page_save_described(options->page, "curves", compare_describe_page, runs, why))
        return false;
    message_warnings(&runs->warnings);
    if (!options->page || strcmp(options->page, "-") != 0)
        compare_table_print(runs, &options->output, options->page);
    return true;
}

int synth_compare_command(int argc, char **argv)
{
    compare_options options = {.input = LOAD_INPUT_DEFAULTS, .output = OUTPUT_DEFAULTS};
    char **operands = flags_parse(&syntax, argc, argv, &options);
    failure why;
    if (!operands[0] || !operands[1])
        usage_error("give the original and the replay: sect-synth compare A B");
    output_check(&options.output);
    compared_runs runs = {.names = {operands[0], operands[1]}};
    load_input both[2] = {0};
    bool done =
        load_input_read(&both[0], operands[0], &options.input, NULL, &why) &&
        load_input_read(&both[1], operands[1], &options.input, &both[0].run.steps.caches, &why) &&
        cut_alike(&runs, both, &options, &why) && show(&runs, &options, &why);
    for (int run = 0; run < 2; run++) {
        series_free(&both[run].run);
        model_free(&runs.cut[run]);
        model_free(&runs.long_cut[run]);
    }
    array_free(&runs.ends);
    array_free(&runs.warnings);
    arena_free(&runs.memory);
    return message_status(done, &why);
}
