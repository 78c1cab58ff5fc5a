/* Programs that fork, spawn, exec, or change their surroundings. */
#include "system/hazards/harness.h"

static void parent_and_child_are_apart(const trial *profiled)
{
    json_t *processes = report_by("process");
    cr_assert_geq(row_count(processes), 2, "%s", profiled->source);
    cr_assert_neq(number_of(row_at(processes, 0), "pid"), number_of(row_at(processes, 1), "pid"));
}

static void parent_is_counted_once(const trial *profiled)
{
    assert_time(profiled, profiled->report, "work_before_forking", SECOND_FUNCTION);
    cr_assert_eq(row_count(report_by("process")), 1 + 40);
}

HAZARD(hazard_processes, threads_may_fork_with_gigabytes_mapped, "host forking_threads",
       .check = parent_is_counted_once)

HAZARD(hazard_processes, a_forking_thread_can_be_stopped_by_a_collector, "host stops_the_world")

#define SPAWNS(name, way)                                                                          \
    HAZARD(hazard_processes, name, "host spawns " way, .check = parent_and_child_are_apart)

SPAWNS(a_child_of_fork_has_its_own_data, "fork")
SPAWNS(a_child_of_vfork_has_its_own_data, "vfork")
SPAWNS(a_child_of_posix_spawn_has_its_own_data, "posix_spawn")
SPAWNS(a_child_of_system_has_its_own_data, "system")
SPAWNS(a_child_of_popen_has_its_own_data, "popen")
SPAWNS(a_child_forked_without_handlers_has_its_own_data, "_Fork")

HAZARD(hazard_processes, children_of_clone_leave_the_parent_alone, "host raw_children")
HAZARD(hazard_processes, a_daemon_is_followed, "host daemonizes 3>&1 | cat")
HAZARD(hazard_processes, a_daemon_lets_go_of_its_callers_stderr,
       "{ host daemonizes released 2>&1 | timeout 20 cat; echo $?; touch released; } 3>&1 | cat")
HAZARD(hazard_processes, the_summary_is_made_by_no_visible_child,
       "AFTER=$HAZARDS/liblast_words.so host plain")

static void ended_by_exec(const trial *profiled)
{
    cr_assert_str_eq(string_of(row_at(report_by("process"), 0), "ended"), "exec", "%s",
                     profiled->source);
    assert_contains(json_dumps(json_object_get(profiled->report, "warnings"), 0),
                    "executed a program that is not in the recording");
}

HAZARD(hazard_processes, every_exec_function_may_fail_or_come_at_once, "host exec_chain")
HAZARD(hazard_processes, work_before_an_emptied_environment_is_kept,
       "host execs env -i /bin/sh -c 'echo $LD_PRELOAD; exit 3'", .status = 3,
       .check = ended_by_exec)

Test(hazard_processes, work_before_a_static_program_is_kept)
{
    if (run("cc -static -O1 -D_GNU_SOURCE -I$SOURCE/tests/programs -o static"
            " $SOURCE/tests/programs/hazards/own_signals.c")
            .status)
        cr_skip_test("there is no static C library");
    hazard_try(
        &(hazard){.command = "host execs env -u MEASUREMENTS ../static", .check = ended_by_exec});
}

HAZARD(hazard_processes, the_recording_goes_on_after_chdir, "host confines chdir")
HAZARD(hazard_processes, the_recording_goes_on_after_setuid, "host confines setuid")
HAZARD(hazard_processes, the_recording_goes_on_without_an_environment, "host confines clearenv")
HAZARD(hazard_processes, a_program_may_forbid_itself_files,
       "host confines setrlimit 2>&1 | cat >&2", .may_lack = "lost",
       .may_warn = "cannot grow|descriptors are free")

Test(hazard_processes, a_program_may_enter_a_user_namespace)
{
    require_namespaces("unshare --user");
    hazard_try(&(hazard){.command = "host confines unshare"});
}

Test(hazard_processes, a_program_may_change_its_root)
{
    require_namespaces("unshare --user");
    hazard_try(&(hazard){.command = "host confines chroot"});
}
