/* However a program ends, its samples can be read, and the recording says how it ended. */
#include <signal.h>

#include "system/hazards/harness.h"

static void assert_ended(const trial *profiled, const char *expected)
{
    const char *ended = string_of(row_at(report_by("process"), 0), "ended");
    cr_assert_str_eq(ended, expected, "%s: ended by '%s'", profiled->source, ended);
}

static void exited_with_a_report(const trial *profiled)
{
    assert_ended(profiled, "exit");
    assert_contains(run_ok("cat rec/report.txt").out, "work");
}

static void ending_is_unknown(const trial *profiled)
{
    assert_ended(profiled, "unknown");
}

#define EXITS(name, way)                                                                           \
    HAZARD(hazard_endings, name, "host ends " way, .status = 7, .check = exited_with_a_report)
#define DIES(name, way, number)                                                                    \
    HAZARD(hazard_endings, name, "host ends " way, .status = 128 + (number), .incomplete = true,   \
           .check = ending_is_unknown)

EXITS(exit_leaves_a_report, "exit")
EXITS(underscore_exit_leaves_a_report, "_exit")
EXITS(capital_exit_leaves_a_report, "_Exit")
EXITS(quick_exit_leaves_a_report, "quick_exit")
EXITS(exit_among_running_threads_leaves_a_report, "among_threads")
EXITS(exit_in_every_thread_at_once_leaves_a_report, "in_every_thread")
EXITS(exit_in_a_signal_handler_leaves_a_report, "in_handler")

DIES(samples_survive_abort, "abort", SIGABRT)
DIES(samples_survive_sigsegv, "SIGSEGV", SIGSEGV)
DIES(samples_survive_sigint, "SIGINT", SIGINT)
DIES(samples_survive_sigterm, "SIGTERM", SIGTERM)
DIES(samples_survive_sigkill, "SIGKILL", SIGKILL)

HAZARD(hazard_endings, the_first_thread_to_exit_sets_the_status, "host fails_in_thread exit",
       .status = 7)
HAZARD(hazard_endings, the_first_thread_to_underscore_exit_sets_the_status,
       "host fails_in_thread _exit", .status = 7)
HAZARD(hazard_endings, an_exit_handler_may_wait_for_a_thread_that_exits, "host exits_in_destructor",
       .status = 7)
HAZARD(hazard_endings, work_in_exit_handlers_is_in_the_report, "host works_at_exit",
       .check = exited_with_a_report)
HAZARD(hazard_endings, a_crash_in_an_exit_handler_is_no_clean_ending, "host works_at_exit abort",
       .status = 128 + SIGABRT, .incomplete = true, .check = ending_is_unknown)

static void assert_one_summary(const char *command, const char *hottest)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        run_ok("rm -rf rec; seq 100000 >numbers\n"
               "%s SECT_OUTPUT=rec LD_PRELOAD=$AGENT %s >/dev/null 2>summary",
               hazard_sources[i].settings, command);
        cr_assert_str_eq(run("grep -c 'sect report' summary").out, "1\n", "%s",
                         run("cat summary").out);
        assert_contains(run_ok("cat rec/report.txt").out, hottest);
    }
}

Test(hazard_endings, a_dash_script_gets_one_summary)
{
    require_program("dash");
    assert_one_summary("dash -c '$PROGRAMS/hazards/plain; (exit 0); true'", "work");
}

Test(hazard_endings, a_shell_that_execs_its_last_command_gets_one_summary)
{
    assert_one_summary("bash -c 'exec $PROGRAMS/hazards/plain'", "work");
}

Test(hazard_endings, sort_closes_stderr_and_gets_its_summary)
{
    assert_one_summary("sort --random-sort numbers", "sort");
}

Test(hazard_endings, xz_closes_stderr_and_gets_its_summary)
{
    require_program("xz");
    assert_one_summary("xz --stdout numbers", "lzma");
}

static void report_names_the_program(const trial *profiled)
{
    cr_assert_eq(run("grep -q plain rec/report.txt").status, 0, "%s", profiled->source);
}

HAZARD(hazard_endings, the_agent_copied_alone_still_writes_a_report,
       "cp $AGENT .; AGENT=$PWD/libsect.so PATH=/usr/bin:/bin host $HAZARDS/plain",
       .may_warn = "sect summary", .check = report_names_the_program)

HAZARD(hazard_endings, the_report_does_not_run_down_the_programs_alarm, "host leaves_alarm")
