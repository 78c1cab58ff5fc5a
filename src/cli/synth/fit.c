/* sect-synth fit: makes a load model. */
#include <string.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/synth/background.h"
#include "cli/synth/commands.h"
#include "cli/synth/cpu_list.h"
#include "cli/synth/fit_table.h"
#include "cli/synth/load_input.h"
#include "cli/synth/model_input.h"
#include "synth/control/cases.h"
#include "synth/model/model_file.h"
#include "synth/playing.h"
#include "synth/reshape.h"
#include "synth/runtime/player.h"

typedef struct {
    const char *path, *cases, *cpus, *background;
    bool is_static, no_cases;
    fit_options fitting;
    load_input_options input;
    output_options output;
} fit_flags;

#define AT(field) offsetof(fit_flags, field)

static const flag flags[] = {
    {"output", 'o', FLAG_TEXT, AT(path), "FILE", "write the model here (default: model.json)"},
    STATIC_FLAG(AT(is_static)),
    SLICE_FLAGS(AT(input)),
    {"meter", 0, FLAG_CHOICE, AT(fitting.meter), METER_NAMES,
     "what judges a mix (default: the best there is)"},
    {"tolerance", 0, FLAG_SHARE, AT(fitting.tolerance), "PERCENT",
     "stop this near (default: 2%, or 0.5% simulated)"},
    {"no-pid", 0, FLAG_SWITCH, AT(fitting.without_pid), NULL, "keep each slice's first trial"},
    {"cases", 0, FLAG_TEXT, AT(cases), "DIR", "keep solved cases here (default: ~/.cache/sect)"},
    {"no-cases", 0, FLAG_SWITCH, AT(no_cases), NULL, "neither reuse nor keep cases"},
    CPUS_FLAG(AT(cpus)),
    SCRATCH_FLAG(AT(fitting.scratch)),
    BACKGROUND_FLAG(AT(background)),
    PART_FLAGS(AT(input)),
    OUTPUT_FLAGS(AT(output)),
};

static const command_syntax syntax = {
    .operands = "[RECORDING|TRACE|CSV|MODEL]",
    .max_operands = 1,
    .description =
        "Finds a mix of generators that behaves like the input, slice by slice, and\n"
        "writes it as a load model. A recording gives CPU use, faults, memory, bytes\n"
        "and switches, with IPC and misses if it has counters. A trace gives reads,\n"
        "writes and simulated misses. A CSV has the column time, and any of cpu,\n"
        "system, faults, rss, read_bytes, write_bytes, switches, ipc, d1_mpki, i1_mpki,\n"
        "ll_mpki and branch_mpki.\n",
    .examples = "sect-synth fit app.sect -o model.json\n"
                "sect-synth fit app.trace --slice phases --ll 1M,16,64\n"
                "sect-synth fit targets.csv --static\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static void check(const fit_flags *options)
{
    if (!*options->path || strcmp(options->path, "-") == 0)
        usage_error("-o needs a file's name");
    if (options->cases && (options->no_cases || !*options->cases))
        usage_error("give --cases a directory, or give --no-cases alone");
    if (options->is_static && options->input.slice)
        usage_error("--static makes one slice: leave out --slice");
    output_check(&options->output);
    background_flag_check(options->background);
}

static bool read_targets(load_model *model, const char *operand, const fit_flags *options,
                         failure *why)
{
    load_input from = {0};
    bool done = load_input_read(&from, operand, &options->input, NULL, why);
    if (done) {
        positions ends = load_input_ends(&from, series_length(&from.run.steps), &options->input);
        *model = series_cut(&from.run.steps, &ends);
        array_free(&ends);
    }
    if (done && options->is_static)
        reshape_static(model);
    series_free(&from.run);
    return done;
}

/* The model may be meant for a larger machine. */
static void warn_if_too_large(const load_model *model)
{
    arena memory = {0};
    load whole = playing_load(model, false, &memory);
    load_error error;
    if (!resident_check(load_peak_bytes(&whole, &(play_options){.repeats = 1}), &error))
        message_print("warning: it will not run here: %s", error.text);
    arena_free(&memory);
}

static bool fit_and_save(load_model *model, fit_flags *options, failure *why)
{
    fit_report report;
    progress line = progress_start("fitting");
    char *usual_cases = cases_default_directory();
    options->fitting.case_directory = options->no_cases ? NULL : options->cases ?: usual_cases;
    options->fitting.progress = (stage_progress){progress_update, &line, 0, 1};
    bool done = fit_model(model, &options->fitting, &report, why) &&
                model_file_write(model, options->path, why);
    progress_clear(&line);
    free(usual_cases);
    if (!done)
        return false;
    warn_if_too_large(model);
    fit_table_print(model, &report, options->path, &options->output);
    return true;
}

int synth_fit_command(int argc, char **argv)
{
    fit_flags options = {.path = "model.json",
                         .fitting.meter = METER_COUNT,
                         .input = LOAD_INPUT_DEFAULTS,
                         .output = OUTPUT_DEFAULTS};
    const char *operand = *flags_parse(&syntax, argc, argv, &options);
    check(&options);
    options.input.as_demand = true;
    failure why;
    load_model model = {0};
    bool done = model_file_may_write(options.path, &why) && cpu_list_apply(options.cpus, &why) &&
                read_targets(&model, operand, &options, &why) &&
                background_fit(&model, options.background, &why) &&
                fit_and_save(&model, &options, &why);
    model_free(&model);
    return message_status(done, &why);
}
