/* Programs that sleep, or that handle, block or wait for signals. */
#include "system/hazards/harness.h"

HAZARD(hazard_signals, no_sleep_is_interrupted, "host sleeps")
HAZARD(hazard_signals, no_long_call_is_cut_short, "host long_calls")
HAZARD(hazard_signals, errno_is_untouched, "host keeps_errno", .pieces = 2)

HAZARD(hazard_signals, a_program_gets_all_its_signals_and_none_of_ours, "host own_signals")
HAZARD(hazard_signals, a_program_keeps_its_interval_timers, "host own_timers")
HAZARD(hazard_signals, resetting_every_signal_does_not_stop_sampling, "host resets_signals",
       .pieces = 5)
HAZARD(hazard_signals, blocked_threads_are_sampled_and_read_no_signal_of_ours,
       "host blocks_signals", .pieces = 5)
HAZARD(hazard_signals, a_program_started_with_signals_blocked_is_sampled,
       "host env --block-signal --ignore-signal=URG first_impressions")

static void is_whole_and_tells_of_the_shared_signal(const trial *profiled)
{
    stacks_are_whole(profiled);
    assert_contains(run_ok("sect report rec").err, "it handles SIGURG");
}

HAZARD(hazard_signals, a_handler_that_blocks_everything_is_sampled, "host works_in_handler",
       .check = is_whole_and_tells_of_the_shared_signal)

static void time_is_nobodys(const trial *profiled)
{
    assert_time(profiled, profiled->report, "(not sampled: user, no signal)", 0.1, 1);
}

HAZARD(hazard_signals, time_with_the_signal_blocked_does_not_go_to_what_unblocks_it,
       "host blocks_unseen", .no_work = true, .check = time_is_nobodys)
HAZARD(hazard_signals, jumping_out_of_handlers_does_not_stop_sampling, "host jumps")

HAZARD(hazard_signals, threads_forks_and_execs_inherit_the_signal_state, "host inherits_signals")
HAZARD(hazard_signals, returning_from_a_handler_restores_the_mask, "host restores_mask return")
HAZARD(hazard_signals, siglongjmp_restores_the_mask, "host restores_mask siglongjmp")

#define URGENT(name, rule) HAZARD(hazard_signals, name, "host urgent_signal " rule, .may_warn = 1)

URGENT(sigurg_honours_the_programs_flags_and_mask, "flags")
URGENT(sigurg_from_the_programs_descriptor_arrives, "descriptor")
URGENT(sigurg_interrupts_a_read_when_asked_to, "read")
URGENT(sigurg_stays_pending_while_blocked, "pending")
URGENT(sigurg_ends_sigsuspend, "sigsuspend")
URGENT(sigurg_can_be_read_from_a_signalfd, "signalfd")
URGENT(sigurg_may_be_left_by_a_jump, "jump")
