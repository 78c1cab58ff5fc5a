/* Code that moves, changes or has no file, and names that are not plain words. */
#include <stdlib.h>

#include "base/macros.h"
#include "system/hazards/harness.h"

static void second_library_has_its_own(const trial *profiled)
{
    assert_time(profiled, profiled->report, "second_work", SECOND_FUNCTION);
    cr_assert_str_eq(string_of(row_named(profiled->report, "second_work"), "module"),
                     "libsecond.so");
}

HAZARD(hazard_names, libraries_at_one_address_keep_their_own_samples, "host reloads",
       .function = "first_work", .check = second_library_has_its_own)

HAZARD(hazard_names, a_moved_program_keeps_its_names,
       "cp $HAZARDS/plain app; (host ./app); mv app moved")
HAZARD(hazard_names, a_deleted_program_keeps_its_names,
       "cp $HAZARDS/plain app; (host ./app); rm app")
HAZARD(hazard_names, a_rebuilt_program_keeps_its_names,
       "cp $HAZARDS/plain app; (host ./app); cp $HAZARDS/recursion app")

/* The impostor has the same code at the same addresses, under another name. */
Test(hazard_names, a_program_rebuilt_while_it_runs_keeps_its_own_names)
{
    run_ok("build() { cc -O2 -D_GNU_SOURCE -I$SOURCE/tests/programs -Wl,--build-id=none \"$@\""
           " $SOURCE/tests/programs/hazards/replaces_itself.c; }\n"
           "build -o old && build -o new -Dwork=impostor");
    hazard_try(&(hazard){.command = "cp ../old ../new .; host ./old new"});
}

HAZARD(hazard_names, a_program_deleted_while_it_runs_keeps_its_names,
       "cp $HAZARDS/replaces_itself app; host ./app")

static void has_lines(const trial *profiled)
{
    cr_assert_eq(warning_count(profiled->report), 0);
    assert_contains(run_ok("sect report rec --by line").out, "libfirst.c:");
}

/* A copy from memory has the exported names and the code, and no lines. */
static void can_be_disassembled(const trial *profiled)
{
    cr_assert_eq(warning_count(profiled->report), 0);
    assert_contains(run_ok("sect annotate rec first_work").out, "  Instruction");
}

#define HIDES(name, how, checker)                                                                  \
    HAZARD(hazard_names, name,                                                                     \
           "cp $HAZARDS/libfirst.so .; host hides_library " how " ./libfirst.so first_work",       \
           .function = "first_work", .check = (checker))

HIDES(a_library_deleted_before_it_runs_is_named, "early", can_be_disassembled)
HIDES(a_library_deleted_after_it_ran_is_named, "late", has_lines)
HIDES(a_library_in_a_memfd_is_named, "memfd", has_lines)
HIDES(a_library_in_a_closed_memfd_is_named, "closed", can_be_disassembled)

static void hottest_module_has_the_work(const trial *profiled)
{
    const json_t *modules = report_by("module");
    const char *hottest = string_of(row_at(modules, 0), "name");
    cr_assert_str_neq(hottest, "jit");
    cr_assert_null(strstr(hottest, "(not sampled"));
    assert_time(profiled, modules, hottest, FIRST_FUNCTION);
}

HAZARD(hazard_names, unlisted_jit_code_counts, "host jit", .no_work = true,
       .check = hottest_module_has_the_work)
HAZARD(hazard_names, jit_code_is_named_from_its_map_which_may_then_go,
       "(host jit 'compiled method'); rm \"$(readlink map)\"", .function = "compiled method")

static void vdso_is_named(const trial *profiled)
{
    const json_t *hottest = row_at(profiled->report, 0);
    assert_contains(string_of(hottest, "module"), "vdso");
}

HAZARD(hazard_names, time_in_the_vdso_has_its_module_and_its_callers, "host reads_clock",
       .function = "read_clock", .check = vdso_is_named)

static void name_stays_text(const trial *profiled)
{
    const char *const keys[] = {"function", "section", "module", "thread", "phase", "process"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cr_assert_gt(row_count(report_by(keys[i])), 0);
        run_ok("sect report rec --by %s >>shown 2>&1", keys[i]);
    }
    assert_contains(string_of(row_at(report_by("phase"), 0), "name"), "\"' <script>");
    const char *shown = run_ok("cat shown summary rec/report.txt").out;
    assert_contains(shown, "<script>");
    cr_assert(!strpbrk(shown, "\033\377") && !strstr(shown, "\nforged"), "%s:\n%s",
              profiled->source, shown);
}

HAZARD(hazard_names, hostile_names_stay_text,
       "name=$'\\e[2J\\xff\\nforged\"\\' <script>'; cp $HAZARDS/takes_name \"$name\"\n"
       "host SECT_QUIET=0 \"./$name\" \"$name\" 2>summary",
       .check = name_stays_text)

Test(hazard_names, a_hostile_program_name_gives_a_recording_and_a_plain_summary)
{
    outcome result =
        run_ok("name=$'a b\\e[2J\\xff\\nforged'; cp $PROGRAMS/hazards/plain \"$name\"\n"
               "LD_PRELOAD=$AGENT \"./$name\"");
    cr_assert(!strpbrk(result.err, "\033\377") && !strstr(result.err, "\nforged"), "%s",
              result.err);
    cr_assert_gt(share_of(run_json("sect report *.sect --json"), "work", "total"), 0.5);
}
