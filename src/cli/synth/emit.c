/* sect-synth emit: writes a load model as one C file. */
#include <string.h>

#include "base/macros.h"
#include "cli/common/message.h"
#include "cli/common/shell.h"
#include "cli/synth/background.h"
#include "cli/synth/commands.h"
#include "cli/synth/model_input.h"
#include "output/output_file.h"
#include "output/print.h"
#include "synth/emitter.h"
#include "synth/playing.h"

typedef struct {
    const char *output;
    reshape_options reshape;
} emit_options;

static const flag flags[] = {
    {"output", 'o', FLAG_FILE, offsetof(emit_options, output), "FILE",
     "write here, or - for stdout (default: load.c)"},
    RESHAPE_FLAGS(offsetof(emit_options, reshape)),
};

static const command_syntax syntax = {
    .operands = "[MODEL]",
    .max_operands = 1,
    .description = "Writes a load model as one C file that needs only the C library, for x86-64\n"
                   "and aarch64. It does the same work under gcc and clang.\n",
    .examples = "sect-synth emit model.json -o load.c\n"
                "cc -O2 -pthread load.c -o load && ./load\n",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static bool write_source(const load_model *model, const char *path, arena *memory, failure *why)
{
    output_file file;
    if (!output_file_open(&file, path,
                          &(output_kind){"an emitted load", .recognises = emitter_recognises}, why))
        return false;
    load whole = playing_load(model, false, memory);
    emitter_write(&whole, file.stream);
    return output_file_commit(&file, why);
}

int synth_emit_command(int argc, char **argv)
{
    emit_options options = {.output = "load.c"};
    const char *path = *flags_parse(&syntax, argc, argv, &options);
    failure why;
    model_input_check(&options.reshape);
    arena memory = {0};
    load_model model = {0};
    bool done = model_input_open(&model, &path, &options.reshape, false, &memory, &why) &&
                write_source(&model, options.output, &memory, &why);
    if (done)
        background_warn_if_missing(&model);
    if (done && strcmp(options.output, "-") != 0)
        print_line("Next: cc -O2 -pthread %s -o load && ./load",
                   shell_path(&memory, options.output));
    model_free(&model);
    arena_free(&memory);
    return message_status(done, &why);
}
