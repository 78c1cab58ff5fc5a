/* A load model, and the case base. Nothing here plays a whole load, which could ask for any
 * resources. */
#include "cli/synth/commands.h"
#include "fuzz/harness/command.h"
#include "fuzz/harness/load.h"
#include "fuzz/harness/target.h"
#include "synth/control/cases.h"
#include "synth/model/model_file.h"

static void try_model(decoder input)
{
    load_model model;
    failure why;
    if (model_file_parse(&model, "input", (const char *)input.at, bytes_left(input), &why))
        load_use(&model);
}

/* The input follows the key, which must be this machine's. */
static void try_cases(decoder input)
{
    static case_base named;
    if (!named.path)
        cases_open(&named, ".", "os");
    FILE *file = fopen(named.path, "we");
    fprintf(file, "{\"key\": \"%s\", %.*s", named.key, (int)bytes_left(input), input.at);
    fclose(file);

    case_base base;
    failure why;
    cases_open(&base, ".", "os");
    array_each(solved, &base.cases)
        expect(cases_nearest(&base, &solved->targets), "a case is near to none, not even itself");
    expect(cases_save(&base, &why), "%s", why.text);
    cases_free(&base);
}

static void (*const parsers[])(decoder input) = {try_model, try_cases};

static const fuzz_command commands[] = {
    {synth_emit_command, "emit input -o -"},
    {synth_emit_command, "emit input --static --speed 1e-6 -o -"},
    {synth_emit_command, "emit input --scale 1000 --speed 1e6 -o -"},
    {synth_compare_command, "compare input input --json"},
    {synth_fit_command, "fit input" BRIEF_FIT},
};

static void run(size_t variant, decoder input)
{
    if (variant < COUNT_OF(parsers)) {
        parsers[variant](input);
        return;
    }
    target_write("input", input);
    command_run(&commands[variant - COUNT_OF(parsers)]);
    load_use_fitted();
}

const fuzz_target target = {.variant_count = COUNT_OF(parsers) + COUNT_OF(commands),
                            .run = run,
                            .fixtures = "tests/fixtures/load-*.json"};
