/* Programs that sleep, or that handle, block or wait for signals. */
#include <signal.h>
#include <stdlib.h>

#include "system/hazards/harness.h"

HAZARD(hazard_signals, no_sleep_is_interrupted, "host sleeps")
HAZARD(hazard_signals, no_long_call_is_cut_short, "host long_calls")
HAZARD(hazard_signals, errno_is_untouched, "host keeps_errno", .closes_event = true)

HAZARD(hazard_signals, a_program_gets_all_its_signals_and_none_of_ours, "host own_signals")
HAZARD(hazard_signals, a_program_keeps_its_interval_timers, "host own_timers")
HAZARD(hazard_signals, resetting_every_signal_does_not_stop_sampling, "host resets_signals")
HAZARD(hazard_signals, blocked_threads_are_sampled_and_read_no_signal_of_ours,
       "host blocks_signals")
HAZARD(hazard_signals, a_program_started_with_signals_blocked_is_sampled,
       "host env --block-signal --ignore-signal=URG first_impressions")

HAZARD(hazard_signals, a_handler_that_blocks_everything_is_sampled, "host works_in_handler",
       .check = stacks_are_whole)

static void unblocking_costs_little(const trial *profiled)
{
    const json_t *row = find_row(profiled->report, "change_mask");
    cr_assert(!row || number_of(row, "total") < 2 * tick_seconds(), "%s", profiled->source);
}

HAZARD(hazard_signals, time_with_the_signal_blocked_does_not_go_to_what_unblocks_it,
       "host blocks_unseen", .may_lack = "no signal", .check = unblocking_costs_little)
HAZARD(hazard_signals, jumping_out_of_handlers_does_not_stop_sampling, "host jumps")

HAZARD(hazard_signals, threads_forks_and_execs_inherit_the_signal_state, "host inherits_signals")
HAZARD(hazard_signals, returning_from_a_handler_restores_the_mask, "host restores_mask return")
HAZARD(hazard_signals, siglongjmp_restores_the_mask, "host restores_mask siglongjmp")

#define URGENT(name, rule) HAZARD(hazard_signals, name, "host urgent_signal " rule)

URGENT(sigurg_honours_the_programs_flags_and_mask, "flags")
URGENT(sigurg_from_the_programs_descriptor_arrives, "descriptor")
URGENT(sigurg_interrupts_a_read_when_asked_to, "read")
URGENT(sigurg_stays_pending_while_blocked, "pending")
URGENT(sigurg_ends_sigsuspend, "sigsuspend")
URGENT(sigurg_can_be_read_from_a_signalfd, "signalfd")
URGENT(sigurg_may_be_left_by_a_jump, "jump")

HAZARD(hazard_signals, an_alarm_always_interrupts_a_read, "host timeouts read")
HAZARD(hazard_signals, sigsuspend_returns_only_after_a_handler, "host timeouts sigsuspend")
HAZARD(hazard_signals, ppoll_returns_only_after_a_handler, "host timeouts ppoll")
HAZARD(hazard_signals, queued_signals_keep_their_order, "host queued_signals")

#define FIBER(name, way) HAZARD(hazard_signals, name, "host masked_fiber " way)

FIBER(a_fiber_that_blocks_everything_is_sampled_and_reads_no_signal_of_ours, "swapcontext")
FIBER(such_a_fiber_may_be_entered_by_setcontext, "setcontext")
FIBER(such_a_fiber_may_be_entered_by_a_link, "uc_link")

#define LATCHES(name, way) HAZARD(hazard_signals, name, "host latches " way)

LATCHES(a_program_that_keeps_sigurg_blocked_for_its_latches_is_sampled, "plain")
LATCHES(such_a_program_may_set_its_user_and_cancel_threads, "setuid")
LATCHES(such_a_program_may_run_commands, "system")
LATCHES(such_a_program_may_handle_sigtrap_too, "SIGTRAP")

#define TRAP(name, way, ...) HAZARD(hazard_signals, name, "host trap_signal " way, __VA_ARGS__)
#define IS_FATAL .status = 128 + SIGTRAP, .incomplete = true, .no_work = true

TRAP(a_sigtrap_handler_gets_what_is_raised_and_no_more, "raise")
TRAP(a_sigtrap_handler_gets_every_breakpoint, "breakpoint")
TRAP(raising_sigtrap_still_kills, "fatal_raise", IS_FATAL)
TRAP(a_breakpoint_still_kills, "fatal_breakpoint", IS_FATAL)
TRAP(sigtrap_may_be_reset, "reset")
TRAP(sigtrap_may_be_ignored, "ignore")
TRAP(sigtrap_may_be_reset_by_a_system_call, "syscall_reset")
TRAP(every_signal_may_be_reset_by_a_system_call, "syscall_reset_all")
TRAP(sigtrap_may_be_blocked_and_read, "block")
TRAP(sigtrap_may_be_blocked_by_a_system_call_and_read, "syscall_block")
TRAP(no_sigtrap_of_ours_outlasts_an_exec, "exec", .no_work = true)

/* Runs gdb on the pid in the FIFO 'pid', and prints each reason that it gives for a stop. */
#define DEBUGGER                                                                                   \
    "printf '%s\\n' 'break landmark' 'set var may_go_on = 1' 'while $_hit_bpnum != 1' continue"    \
    " end detach >script\n"                                                                        \
    "gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set debug-file-directory'"             \
    " -ex 'set $_hit_bpnum = 0' -p $(<pid) -x script 2>&1 |"                                       \
    " grep -Eo 'received signal \\w+|landmark \\(\\)|ptrace: .*' >stops\n"

/* The debugger takes each SIGTRAP, so only a tick can tell the agent to give that signal up. */
static void debugger_soon_stopped_only_at_its_breakpoint(const trial *profiled)
{
    cr_assert_str_eq(run_ok("grep -v SIGTRAP stops").out, "landmark ()\n", "%s: gdb saw:\n%s",
                     profiled->source, run("uniq -c stops").out);
    double traps = strtod(run("grep -c SIGTRAP stops").out, NULL);
    /* Without that, each of the 50 samples of the work before the breakpoint would be a stop. */
    double most = has_note(NOTE_USED_TRAP) ? 35 : 0;
    cr_assert_leq(traps, most, "%s: gdb stopped at %g traps", profiled->source, traps);
}

Test(hazard_signals, a_debugger_may_attach_midway)
{
    require_program("gdb");
    if (run("gdb -nx -batch -ex run -return-child-result true").status)
        cr_skip_test("gdb cannot trace a program here");
    hazard_try(&(hazard){.command = "mkfifo pid; host debugged & " DEBUGGER "wait $!",
                         .default_rate = true,
                         .check = debugger_soon_stopped_only_at_its_breakpoint});
}
