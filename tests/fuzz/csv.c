/* A CSV of targets. */
#include "synth/model/csv.h"

#include "cli/synth/commands.h"
#include "fuzz/harness/command.h"
#include "fuzz/harness/load.h"
#include "fuzz/harness/target.h"

static const fuzz_command commands[] = {
    {synth_compare_command, "compare input input"},
    {synth_compare_command, "compare input input --stretch --json -o page.html"},
    {synth_fit_command, "fit input --json" BRIEF_FIT},
};

static void run(size_t variant, decoder input)
{
    load_model model;
    failure warning, why;
    if (!csv_parse_targets(&model, "input", (const char *)input.at, bytes_left(input), &warning,
                           &why))
        return;
    load_use(&model);
    if (variant) {
        target_write("input", input);
        command_run(&commands[variant - 1]);
        load_use_fitted();
    }
}

const fuzz_target target = {.variant_count = 1 + COUNT_OF(commands), .run = run};
