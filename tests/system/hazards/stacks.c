/* Programs with small, strange or unreadable stacks. */
#include "system/hazards/harness.h"

/* A stack may be cut, but one that claims to be whole leads to the program's entry point. */
static void stacks_are_right_or_cut(const trial *profiled)
{
    const json_t *report = profiled->report, *entry = find_row(report, "_start");
    double reaching = entry ? number_of(entry, "total") / number_of(report, "total") : 0;
    cr_assert_leq(number_of(report, "whole_stacks"), reaching + 0.25, "%s", profiled->source);
}

static void both_ends_are_kept_and_gap_is_marked(const trial *profiled)
{
    assert_time(profiled, profiled->report, "descend", FIRST_FUNCTION);
    double deep = number_of(find_row(profiled->report, "descend"), "total");
    cr_assert_geq(number_of(find_row(profiled->report, "main"), "total"), deep);
    cr_assert_geq(number_of(find_row(profiled->report, "(gap)"), "total"), 0.95 * deep);
}

HAZARD(hazard_stacks, the_smallest_thread_stack_does_not_overflow, "host small_stack",
       .check = stacks_are_whole)
HAZARD(hazard_stacks, a_small_signal_stack_does_not_overflow, "host signal_stack unused")
HAZARD(hazard_stacks, a_handler_may_work_on_a_small_signal_stack, "host signal_stack handler",
       .may_lack = "no signal")
HAZARD(hazard_stacks, a_program_may_catch_its_stack_overflow, "host signal_stack overflow")
HAZARD(hazard_stacks, a_handler_may_jump_off_a_stack_with_room_for_one_signal,
       "host signal_stack tight")
HAZARD(hazard_stacks, a_handler_without_a_signal_stack_has_the_whole_stack,
       "host deep_handler SIGUSR1")
HAZARD(hazard_stacks, a_sigurg_handler_has_the_whole_stack, "host deep_handler SIGURG")
HAZARD(hazard_stacks, small_coroutine_stacks_do_not_overflow, "host coroutines")
HAZARD(hazard_stacks, deep_recursion_counts_once_and_keeps_both_ends, "host recursion",
       .check = both_ends_are_kept_and_gap_is_marked, .default_rate = true)

#define BAD_FRAMES(name, leaf)                                                                     \
    HAZARD(hazard_stacks, name, "host bad_frames " leaf, .function = (leaf),                       \
           .check = stacks_are_right_or_cut)

BAD_FRAMES(code_without_unwind_rules_counts, "without_rules")
BAD_FRAMES(code_with_wrong_unwind_rules_counts, "with_wrong_rules")
BAD_FRAMES(code_with_a_bad_frame_pointer_counts, "with_frame_rules")
