/* Programs that close, replace or run out of descriptors. */
#include "system/hazards/harness.h"

static void own_file_is_untouched(const trial *profiled)
{
    cr_assert_str_eq(run_ok("cat own").out, "the program's own bytes\n", "%s", profiled->source);
}

HAZARD(hazard_descriptors, closing_every_one_does_not_stop_sampling,
       "ulimit -n 1024; host descriptors close", .pieces = 4, .check = own_file_is_untouched)
HAZARD(hazard_descriptors, those_that_replace_ours_are_never_used,
       "ulimit -n 256; host descriptors replace", .pieces = 4, .may_lack = true, .may_warn = 3,
       .check = own_file_is_untouched)
HAZARD(hazard_descriptors, a_program_may_use_them_all_up, "ulimit -n 64; host descriptors exhaust",
       .pieces = 4, .may_lack = true, .may_warn = 3)
HAZARD(hazard_descriptors, a_tiny_limit_does_not_stop_sampling, "ulimit -n 8; host plain",
       .may_warn = 1)
HAZARD(hazard_descriptors, the_lowest_numbers_stay_the_programs, "host lowest_descriptor")

Test(hazard_descriptors, the_summary_stays_out_of_a_file_that_replaced_stderr)
{
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        outcome result =
            run_ok("rm -f own; SECT_EVENT=%s LD_PRELOAD=$AGENT $PROGRAMS/hazards/descriptors stderr"
                   " && cat own",
                   hazard_sources[i]);
        cr_assert_str_eq(result.out, "the program's own bytes\n");
        assert_contains(result.err, "work");
    }
}

HAZARD(hazard_descriptors, a_program_may_start_without_stdin_and_stderr,
       "host SECT_QUIET=0 lowest_descriptor <&- 2>&-")
HAZARD(hazard_descriptors, a_summary_that_nobody_reads_raises_no_sigpipe,
       "mkfifo pipe; exec 3<>pipe 2>pipe 3<&-; host SECT_QUIET=0 SECT_INTERVAL=warn plain")
