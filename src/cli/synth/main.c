/* The commands of sect-synth. */
#include "base/macros.h"
#include "cli/common/dispatch.h"
#include "cli/synth/commands.h"

static const command commands[] = {
    {"fit", synth_fit_command, "make a load model of a recording, a trace or a CSV of targets"},
    {"run", synth_run_command, "replay a load model"},
    {"emit", synth_emit_command, "write a load model as one C file"},
    {"compare", synth_compare_command, "show how closely a replay follows the original"},
    {"monitor", synth_monitor_command, "write the whole machine's load, core by core, as targets"},
};

static const command_set sect_synth = {
    .program = "sect-synth",
    .description = "Makes a small load that behaves like a program over time, and holds none of\n"
                   "its code or data.\n",
    .examples = "  sect record -o app.sect -- ./app\n"
                "  sect-synth fit app.sect -o model.json\n"
                "  sect-synth run model.json --hold\n",
    .first_step = "sect record ./app",
    .command_for_path = "fit",
    .commands = commands,
    .command_count = COUNT_OF(commands),
};

int main(int argc, char **argv)
{
    return dispatch_main(&sect_synth, argc, argv);
}
