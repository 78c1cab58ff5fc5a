/* The commands of sect. */
#include "base/macros.h"
#include "cli/commands.h"
#include "cli/common/dispatch.h"

static const command commands[] = {
    {"record", record_command, "run a program and sample it"},
    {"report", report_command, "show where the time went"},
    {"timeline", timeline_command, "show a run over time"},
    {"top", top_command, "follow a program while it runs"},
    {"annotate", annotate_command, "show a function's source or instructions, with costs"},
    {"diff", diff_command, "say what changed between two recordings or traces"},
    {"view", view_command, "explore a recording over time, in the browser"},
    {"export", export_command, "write a recording or a trace for another tool"},
    {"pack", pack_command, "make a recording or a trace readable on any machine"},
    {"summary", summary_command, NULL},
    {"observe", observe_command, NULL},
    {"trace", trace_command, "run a program and keep every block and memory access"},
    {"mem", dispatch_to_sibling, "show which variables of a trace miss the cache"},
    {"paths", dispatch_to_sibling, "find the paths that a trace, a recording or a text repeats"},
    {"synth", dispatch_to_sibling, "make a load that behaves like a program, and replay it"},
    {"doctor", doctor_command, "say what works on this machine, and why"},
    {"events", events_command, "list what can be sampled or counted"},
};

static const command_set sect = {
    .program = "sect",
    .description = "Shows where a program spends its time, with no root and no rebuild.\n",
    .examples = "  sect record -- ./app input.txt\n"
                "  sect report --by line\n",
    .first_step = "sect record ./app",
    .command_for_path = "record",
    .commands = commands,
    .command_count = COUNT_OF(commands),
};

int main(int argc, char **argv)
{
    return dispatch_main(&sect, argc, argv);
}
