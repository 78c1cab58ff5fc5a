/* Programs with many threads, or threads that start or end in unusual ways. */
#include "system/hazards/harness.h"

HAZARD(hazard_threads, ten_thousand_short_ones_leak_nothing, "host short_threads")
HAZARD(hazard_threads, those_shorter_than_a_tick_are_not_undercounted, "host brief_threads")
HAZARD(hazard_threads, a_thousand_live_ones_leave_the_program_its_descriptors,
       "ulimit -n 1024; host live_threads", .may_warn = "descriptors are free")
HAZARD(hazard_threads, they_are_sampled_past_the_locked_memory_limit,
       "ulimit -l 0; host live_threads")
HAZARD(hazard_threads, they_may_be_cancelled_at_any_moment, "host cancels")
HAZARD(hazard_threads, they_may_outlive_main, "host main_leaves")

HAZARD(hazard_threads, those_of_thrd_create_are_sampled, "host thread_kinds thrd_create",
       .check = stacks_are_whole)
HAZARD(hazard_threads, those_of_an_earlier_constructor_are_sampled,
       "AFTER=$HAZARDS/libearly_thread.so host true")
HAZARD(hazard_threads, their_destructors_are_sampled, "host thread_kinds destructor")
HAZARD(hazard_threads, those_of_the_c_library_are_sampled_or_owned_up_to,
       "host thread_kinds SIGEV_THREAD", .may_lack = "unseen threads")

HAZARD(hazard_threads, they_fit_in_a_low_limit_on_data,
       "ulimit -d 12288; host locks_memory unlocked")

Test(hazard_threads, they_leave_the_program_its_lockable_memory)
{
    if (run("ulimit -l 8192").status)
        cr_skip_test("less than 8 MiB may be locked here");
    hazard_try(&(hazard){.command = "ulimit -l 8192; host locks_memory"});
}

Test(hazard_threads, they_do_not_count_when_the_program_locks_what_it_has)
{
    if (run("ulimit -l 8192").status)
        cr_skip_test("less than 8 MiB may be locked here");
    /* Root may lock any amount, unless it gives that right up. */
    hazard_try(&(hazard){.command = "ulimit -l 8192; ((EUID)) || LAUNCHER='setpriv"
                                    " --bounding-set=-ipc_lock'; host locks_memory current"});
}
