/* scripts/layers on small trees that keep and break its rules. */
#include <criterion/criterion.h>

#include "support/command.h"

#define INCLUDE(path) "#include \"" path "\""

static outcome check_with(const char *file, const char *line)
{
    return run("rm -rf src && mkdir -p src/$(dirname %s) && echo '%s' >src/%s && "
               "$SOURCE/scripts/layers src",
               file, line, file);
}

static void assert_kept(const char *file, const char *line)
{
    outcome result = check_with(file, line);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

static void assert_broken(const char *file, const char *line, const char *cause)
{
    outcome result = check_with(file, line);
    cr_assert_eq(result.status, 1, "%s passed in %s", line, file);
    assert_contains(result.err, cause);
}

Test(layers, a_folder_uses_only_those_before_it)
{
    assert_kept("session/a.c", INCLUDE("format/codec.h"));
    assert_kept("agent/a.c", INCLUDE("capture/raw_sample.h"));
    assert_broken("base/a.c", INCLUDE("output/table.h"), "a.c:1: base must not use output");
    assert_broken("format/a.c", INCLUDE("session/run.h"), "format must not use session");
    assert_broken("perf/a.c", INCLUDE("capture/raw_sample.h"), "perf must not use capture");
    assert_broken("capture/a.c", INCLUDE("agent/thread.h"), "capture must not use agent");
    assert_broken("analysis/page/a.c", INCLUDE("cli/commands.h"), "analysis must not use cli");
    assert_broken("newcomer/a.c", "", "give this folder a place");
}

Test(layers, writers_and_readers_know_nothing_of_each_other)
{
    assert_kept("tracer/packer/a.c", INCLUDE("symbols/symbols.h"));
    assert_broken("tracer/packer/a.c", INCLUDE("analysis/trace/trace.h"), "must not use analysis");
    assert_broken("agent/a.c", INCLUDE("analysis/recording/recording.h"), "must not use analysis");
    assert_broken("analysis/trace/a.c", INCLUDE("tracer/packer/writer.h"), "must not use tracer");
    assert_broken("analysis/recording/a.c", INCLUDE("capture/raw_sample.h"), "not use capture");
}

Test(layers, analysis_uses_only_its_lower_layers)
{
    assert_kept("analysis/timeline/live/a.c", INCLUDE("analysis/profile/profile.h"));
    assert_kept("analysis/timeline/live/a.c", INCLUDE("analysis/timeline/timeline.h"));
    assert_broken("analysis/profile/a.c", INCLUDE("analysis/timeline/timeline.h"), "lower layer");
    assert_broken("analysis/profile/a.c", INCLUDE("analysis/variables/variables.h"), "lower layer");
    assert_broken("analysis/newcomer/a.c", "", "give this folder a place");
}

Test(layers, code_inside_the_program_uses_nothing_that_allocates)
{
    assert_kept("agent/a.c", INCLUDE("base/text.h"));
    assert_broken("agent/a.c", INCLUDE("base/arena.h"), "allocation-free");
    assert_broken("format/a.c", INCLUDE("base/array.h"), "allocation-free");
    assert_broken("base/text.c", INCLUDE("base/memory.h"), "allocation-free");
    assert_broken("tracer/tool/a.c", INCLUDE("base/map.h"), "allocation-free");
    assert_broken("agent/a.c", INCLUDE("output/table.h"), "agent must not use output");
    assert_broken("tracer/tool/a.c", INCLUDE("tracer/packer/packer.h"), "must not use tracer");
}

Test(layers, an_emitted_load_needs_nothing_else_of_sect)
{
    assert_kept("synth/fit/a.c", INCLUDE("synth/runtime/load.h"));
    assert_broken("synth/runtime/a.c", INCLUDE("base/macros.h"), "runtime must not use base");
}

Test(layers, only_commands_print_and_only_through_the_printers)
{
    assert_kept("analysis/export/a.c", "fputs(\"puts(\", out); /* to stdout */");
    assert_broken("analysis/export/a.c", "fputs(line, stderr);", "only cli prints");
    assert_broken("synth/a.c", INCLUDE("output/print.h"), "only cli prints");
    assert_broken("analysis/page/a.c", "json_print_line(page);", "only cli prints");
    assert_kept("output/a.c", "printf(\"text\");");
    assert_kept("cli/top/a.c", "snprintf(line, size, \"text\"); print_line(\"text\");");
    assert_broken("cli/top/a.c", "printf(\"text\");", "print through output/");
    assert_broken("cli/top/a.c", "fputs_unlocked(line, out);", "print through output/");
}
