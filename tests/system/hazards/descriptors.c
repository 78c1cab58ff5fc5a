/* Programs that close, replace or run out of descriptors. */
#include "base/macros.h"
#include "system/hazards/harness.h"

static void own_file_is_untouched(const trial *profiled)
{
    cr_assert_str_eq(run_ok("cat own").out, "the program's own bytes\n", "%s", profiled->source);
}

HAZARD(hazard_descriptors, closing_every_one_does_not_stop_sampling,
       "ulimit -n 1024; host descriptors close", .closes_event = true,
       .check = own_file_is_untouched)
HAZARD(hazard_descriptors, those_that_replace_ours_are_never_used,
       "ulimit -n 256; host descriptors replace", .closes_event = true, .may_lack = "lost",
       .may_warn = "cannot grow|descriptors are free", .check = own_file_is_untouched)
HAZARD(hazard_descriptors, a_program_may_use_them_all_up, "ulimit -n 64; host descriptors exhaust",
       .may_warn = "cannot grow|descriptors are free")
HAZARD(hazard_descriptors, a_tiny_limit_does_not_stop_sampling, "ulimit -n 8; host plain",
       .may_warn = "descriptors are free")
HAZARD(hazard_descriptors, the_lowest_numbers_stay_the_programs, "host lowest_descriptor",
       .closes_event = true)

Test(hazard_descriptors, the_summary_stays_out_of_a_file_that_replaced_stderr)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        outcome result =
            run_ok("rm -f own; %s LD_PRELOAD=$AGENT $PROGRAMS/hazards/descriptors stderr"
                   " && cat own",
                   hazard_sources[i].settings);
        cr_assert_str_eq(result.out, "the program's own bytes\n");
        assert_contains(result.err, "work");
    }
}

HAZARD(hazard_descriptors, a_program_may_start_without_stdin_and_stderr,
       "host SECT_QUIET=0 lowest_descriptor <&- 2>&-", .closes_event = true)
HAZARD(hazard_descriptors, a_summary_that_nobody_reads_raises_no_sigpipe,
       "mkfifo pipe; exec 3<>pipe 2>pipe 3<&-; host SECT_QUIET=0 SECT_INTERVAL=warn plain")

/* The reader must see the end of the pipe while the program sleeps, and only then wakes it. */
static void assert_reader_is_let_go(const char *way)
{
    const char *const launchers[] = {"env LD_PRELOAD=$AGENT", "sect record --"};
    for (size_t i = 0; i < SOURCE_COUNT * COUNT_OF(launchers); i++) {
        outcome result = run("rm -f released; mkfifo released\n"
                             "exec 3< <(%s exec %s $PROGRAMS/hazards/closes_output %s 2>&1)\n"
                             "program=$!; timeout 5 cat <&3; echo $?; : >released; wait $program",
                             hazard_sources[i / 2].settings, launchers[i % 2], way);
        cr_assert(!result.status && !strncmp(result.out, "ready\n", 6) &&
                      !strcmp(result.out + strlen(result.out) - 3, "\n0\n"),
                  "%s\ngave status %d and:\n%s", result.command, result.status, result.out);
    }
}

#define LETS_GO(name, way)                                                                         \
    Test(hazard_descriptors, name)                                                                 \
    {                                                                                              \
        assert_reader_is_let_go(way);                                                              \
    }

LETS_GO(a_program_that_lives_on_releases_stderr_by_close, "close")
LETS_GO(a_program_that_lives_on_releases_stderr_by_fclose, "fclose")
LETS_GO(a_program_that_lives_on_releases_stderr_by_dup2, "dup2")
LETS_GO(a_program_that_lives_on_releases_stderr_by_freopen, "freopen")
LETS_GO(a_program_that_lives_on_releases_stderr_by_close_range, "close_range")
