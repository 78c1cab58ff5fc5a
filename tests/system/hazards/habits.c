/* Things that few programs do. */
#include "system/hazards/harness.h"

#define HABIT(name, way, ...) HAZARD(hazard_habits, name, "host rare_habits " way, __VA_ARGS__)

HABIT(a_program_may_set_its_title, "title")
HABIT(a_program_may_define_nanosleep_by_usleep, "nanosleep")
HABIT(a_child_that_asks_to_be_traced_never_stops, "traced", .incomplete = true)
HABIT(the_library_may_make_the_first_thread, "library_thread")
HABIT(a_filter_is_handed_down_through_an_earlier_environment, "spawn", .warning = "sandbox",
      .incomplete = true, .no_work = true)
HABIT(no_signal_is_lost_where_none_can_be_sent_again, "no_queue")

static void is_sampled_afterwards(const trial *profiled)
{
    cr_assert_gt(number_of(row_named(profiled->report, "work"), "samples"), 0, "%s",
                 profiled->source);
}

/* Samples are held off while each is made, and calibration can give that time to the rest. */
HABIT(coroutines_may_be_made_on_a_signal_stack, "coroutines", .no_work = true,
      .check = is_sampled_afterwards)

Test(hazard_habits, a_wait_on_an_io_uring_is_never_cut_short)
{
    if (run("$PROGRAMS/hazards/rare_habits ring").status)
        cr_skip_test("io_uring does not work here");
    run_ok("sect record -q -o rec $PROGRAMS/hazards/rare_habits ring");
    assert_contains(run_ok("sect report rec").err, "io_uring");
}

Test(hazard_habits, the_summary_splits_no_line_of_the_output)
{
    outcome result = run_ok(
        "LD_PRELOAD=$AGENT awk 'BEGIN { for (i = 0; i < 999; i++) print \"line\", i }' >out 2>&1\n"
        "grep -c '^line [0-9]*$' out; grep -c '^sect: ' out");
    cr_assert_str_eq(result.out, "999\n1\n");
}

Test(hazard_habits, a_full_pipe_that_is_read_after_the_end_holds_nothing_up)
{
    run_ok("mkfifo pipe; exec 3<>pipe; head -c 65500 /dev/zero >&3\n"
           "timeout 20 env LD_PRELOAD=$AGENT true 2>&3; timeout 20 sect record true 2>&3");
}
