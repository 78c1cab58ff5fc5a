/* include/sect.f90 must compile without a word, and reach the agent, however it is built. */
#include "support/command.h"
#include "support/report.h"
#include "system/trace/walk.h"

#define COMPILE                                                                                    \
    "gfortran -std=f2008 -pedantic -Wall -Wextra -Werror -g $SOURCE/include/sect.f90 "             \
    "$SOURCE/tests/programs/module_user.f90 -o app "

static void require_compiler(void)
{
    require_program("gfortran");
}

TestSuite(markers_fortran, .init = require_compiler);

static json_t *phases_with(const char *flags)
{
    cr_assert_str_eq(run_ok(COMPILE "%s && ./app", flags).out, "done\n");
    cr_assert_str_empty(run_ok("rm -rf out; sect record -q -o out ./app").err);
    return run_json("sect report out --by phase --json");
}

Test(markers_fortran, phases_arrive_however_it_is_built)
{
    static const char *const flag_sets[] = {"-O0 -fcheck=all", "-O2 -fopenmp",
                                            "-O2 -fno-pie -no-pie -fopenmp",
                                            "-O2 -flto -fdefault-integer-8 -fdefault-real-8", NULL};
    for (const char *const *flags = flag_sets; *flags; flags++) {
        json_t *report = phases_with(*flags);
        cr_assert_eq(number_of(row_named(report, "solve"), "count"), 1, "with %s", *flags);
        /* A worker's phase begins outside the main thread's. */
        cr_assert_eq(number_of(row_named(report, "step"), "count"), 400, "with %s", *flags);
    }
}

Test(markers_fortran, long_name_is_cut_and_counters_of_every_kind_arrive)
{
    char name[sizeof "solve/" + 255] = "solve/";
    memset(name + strlen(name), 'x', 255);
    row_named(phases_with("-O2"), name);
    assert_contains(
        run_ok("sect timeline out --json --metric 'int64 + int32 + real64 + real32'").out,
        "8589934589.75");
}

Test(markers_fortran, does_nothing_in_a_static_program)
{
    cr_assert_str_eq(run_ok(COMPILE "-O2 -static && LD_PRELOAD=$AGENT ./app").out, "done\n");
}

Test(markers_fortran, pauses_a_trace)
{
    require_tracer();
    json_t *report = run_json(COMPILE "-O1 && sect trace -o out ./app > log &&"
                                      "sect mem report out --json");
    cr_assert_eq(number_of(row_named(report, "kept"), "writes"), 1);
    cr_assert_null(find_row(report, "dropped"));
}
