/* The machine refuses something, or the settings or the output path are no good. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "session/settings.h"
#include "support/truth.h"
#include "system/hazards/harness.h"

enum { NOBODY = 65534 };

static void timer_took_over_and_said_so(const trial *profiled)
{
    cr_assert(has_note(NOTE_USED_TIMER), "%s", profiled->source);
    cr_assert_not(has_note(NOTE_FILTER_MAY_KILL), "%s: no event was tried", profiled->source);
    if (!profiled->asks_for_timer)
        assert_contains(profiled->result.err, "timer");
}

/* The agent sees this filter being installed, so it knows that it may ask for an event. */
#define DENIED(name, error)                                                                        \
    HAZARD(hazard_refusals, name, "host denies_events " error " plain",                            \
           .may_warn = "timer samples in place", .check = timer_took_over_and_said_so)

DENIED(eperm_falls_back_to_the_timer, "EPERM")
DENIED(eacces_falls_back_to_the_timer, "EACCES")
DENIED(enosys_falls_back_to_the_timer, "ENOSYS")
DENIED(enoent_falls_back_to_the_timer, "ENOENT")

HAZARD(hazard_refusals, threads_started_after_a_denial_are_sampled, "host denies_events EPERM",
       .may_warn = "not permitted")
HAZARD(hazard_refusals, a_process_tree_is_told_of_the_fallback_once,
       "LAUNCHER='denies_events EPERM' host spawns system", .may_warn = "timer samples in place")
HAZARD(hazard_refusals, a_denied_event_is_never_silently_swapped,
       "LAUNCHER='denies_events EACCES' host SECT_EVENT=page-faults plain",
       .warning = "page-faults", .unrecorded = true)

static void losses_are_counted(const trial *profiled)
{
    if (profiled->period > 0.001 && !*profiled->result.err)
        return; /* The timer's few samples may all fit. */
    assert_contains(profiled->result.err, "sect: ");
    cr_assert_gt(number_of(profiled->report, "lost"), 0, "%s", profiled->source);
    cr_assert_gt(warning_count(profiled->report), 0, "%s", profiled->source);
}

Test(hazard_refusals, a_denied_event_is_not_shown_as_zero)
{
    const char *summary = run_ok("$PROGRAMS/hazards/denies_events EPERM sh -c '"
                                 "LD_PRELOAD=$AGENT SECT_EVENT=page-faults env true; exit'")
                              .err;
    assert_contains(summary, "page-faults could not be sampled");
    json_t *report = run_json("sect report --json");
    cr_assert_null(json_object_get(report, "total"));
    assert_contains(json_string_value(json_array_get(json_object_get(report, "notes"), 0)),
                    "page-faults could not be sampled, because ");
}

HAZARD(hazard_refusals, a_read_only_directory_warns_once, "chmod a-w .; host spawns system",
       .warning = "Permission denied", .unrecorded = true)
HAZARD(hazard_refusals, a_file_size_limit_of_zero_raises_no_signal,
       "(ulimit -f 0; host plain) 2>&1 | cat >&2", .warning = "File too large", .unrecorded = true)
HAZARD(
    hazard_refusals, a_file_size_limit_spares_a_program_whose_stderr_is_past_it,
    "head -c 2M /dev/zero >log; ulimit -f 1024; host SECT_QUIET=0 SECT_INTERVAL=warn plain 2>>log")
HAZARD(hazard_refusals, losses_to_a_file_size_limit_are_counted,
       "ulimit -f 128; host SECT_SECTION_NODES=64 many_stacks", .may_lack = "lost",
       .may_warn = "cannot grow", .check = losses_are_counted)
HAZARD(hazard_refusals, a_low_address_space_limit_is_enough, "ulimit -v 16384; host plain")
HAZARD(hazard_refusals, a_limit_of_no_pending_signals_raises_no_sigio,
       "LAUNCHER='prlimit --sigpending=0' host plain", .may_lack = "no source",
       .may_warn = "no timer can be made")
HAZARD(hazard_refusals, a_limit_of_one_process_costs_only_the_summary,
       "LAUNCHER='prlimit --nproc=1' host plain")

#define WITH_OWN_MOUNTS "unshare --map-root-user --mount"

/* The disk is gone with its namespace, so what it holds is copied out. */
#define ON_DISK_OF(size)                                                                           \
    "mkdir disk; printf '%s\\n' 'mount -t tmpfs -o size=" size " none disk && cd disk &&"          \
    " \"$@\" && cp -r . ..' >on_disk\n"                                                            \
    "LAUNCHER='" WITH_OWN_MOUNTS " sh on_disk' "

Test(hazard_refusals, losses_to_a_full_disk_are_counted)
{
    keep_capabilities();
    require_namespaces(WITH_OWN_MOUNTS);
    hazard_try(&(hazard){ON_DISK_OF("128k") "host SECT_SECTION_NODES=64 many_stacks",
                         .may_lack = "lost", .may_warn = "cannot grow",
                         .check = losses_are_counted});
}

Test(hazard_refusals, a_disk_that_is_full_from_the_start_warns_once)
{
    keep_capabilities();
    require_namespaces(WITH_OWN_MOUNTS);
    hazard_try(&(hazard){ON_DISK_OF("4k") "host plain", .warning = "space", .unrecorded = true});
}

HAZARD(hazard_refusals, a_recording_may_be_removed_while_it_is_written,
       "host bash -c 'rm -rf rec; plain; echo $?'",
       .may_warn = "cannot write to|cannot open the recording|was deleted", .unrecorded = true)

static void files_were_cut(const trial *profiled)
{
    cr_assert_eq(access("cut", F_OK), 0, "%s: the program found no recording", profiled->source);
}

#define TRUNCATED(name, arguments, ...)                                                            \
    HAZARD(hazard_refusals, name, "host loses_recording " arguments, .may_warn = "cut short",      \
           .unrecorded = true, .check = files_were_cut, __VA_ARGS__)

TRUNCATED(a_live_recording_may_be_emptied, "plain 0")
TRUNCATED(a_live_recording_may_be_cut_after_its_header, "plain 4096")
TRUNCATED(markers_survive_an_emptied_recording, "markers 0")
TRUNCATED(markers_survive_it_with_every_signal_blocked, "blocked 0")
TRUNCATED(markers_survive_it_with_sigbus_ignored, "ignored 0")
TRUNCATED(a_sigbus_handler_gets_the_programs_faults_and_none_of_ours, "handler 0")
TRUNCATED(the_programs_own_bus_error_still_kills, "fault 0", .status = 128 + SIGBUS)

#define ON_OLD_KERNEL "setarch --uname-2.6"

/* Its timer can interrupt a call that is about to sleep, and its events cannot raise SIGTRAP. */
static void used_no_unsafe_source(const trial *profiled)
{
    cr_assert_not(has_note(NOTE_USED_TRAP), "%s", profiled->source);
    bool has_timer = run("grep -q signal timers").status == 0;
    cr_assert_eq(has_timer, profiled->asks_for_timer, "%s", profiled->source);
    cr_assert_eq(has_note(NOTE_TIMER_UNSAFE), !profiled->asks_for_timer, "%s", profiled->source);
}

Test(hazard_refusals, an_old_kernel_gets_no_timer_unless_it_is_asked_for)
{
    require_perf_events();
    if (access("/proc/self/timers", R_OK))
        cr_skip_test("this kernel does not list a process's timers");
    hazard_try(&(hazard){.command = "LAUNCHER='" ON_OLD_KERNEL "' host sh -c"
                                    " 'plain; cat /proc/self/timers >timers'",
                         .may_warn = "timers can interrupt",
                         .check = used_no_unsafe_source});
}

Test(hazard_refusals, with_no_safe_source_there_are_only_totals_and_the_reason)
{
    outcome result = run_ok(ON_OLD_KERNEL " $PROGRAMS/hazards/denies_events EPERM"
                                          " env LD_PRELOAD=$AGENT $PROGRAMS/hazards/plain");
    json_t *report = run_json("sect report --json");
    cr_assert_eq(number_of(report, "samples"), 0);
    double start_up = number_of(row_named(report, "(start-up)"), "self");
    assert_near(number_of(report, "total") - start_up, 0.1, 0.01, "the total");
    assert_contains(result.err, "interrupt");
}

HAZARD(hazard_refusals, a_process_tree_is_told_of_nonsense_once,
       "host SECT_INTERVAL=soon spawns system", .warning = "SECT_INTERVAL")
HAZARD(hazard_refusals, an_unknown_event_warns_once, "host SECT_EVENT=nonsense plain",
       .warning = "nonsense", .unrecorded = true)
HAZARD(hazard_refusals, a_nonsensical_run_starts_a_new_one, "host SECT_RUN=nonsense plain")

Test(hazard_refusals, any_nonsensical_setting_warns_once_and_stops_sect_record)
{
    for (const setting *row = setting_table; row < setting_table + setting_count; row++) {
        if (row->type == SETTING_TEXT)
            continue;
        outcome preloaded =
            run_ok("env SECT_QUIET=1 %s=-1e99x LD_PRELOAD=$AGENT echo ran 2>err", row->variable);
        cr_assert_str_eq(preloaded.out, "ran\n");
        cr_assert_str_eq(run("grep -c '^sect: %s' err", row->variable).out, "1\n", "%s",
                         row->variable);
        outcome recorded = run("%s=-1e99x sect record -- echo ran", row->variable);
        cr_assert(recorded.status && !*recorded.out, "%s was accepted", row->variable);
        assert_contains(recorded.err, row->variable);
    }
}

static void went_beside_it(const trial *profiled)
{
    cr_assert_str_eq(run_ok("find kept -type f -exec cat {} +").out, "precious\n", "%s",
                     profiled->source);
    cr_assert_gt(share_of(run_json("sect report rec.* --json"), "work", "total"), 0.5);
}

#define OCCUPIED(name, setup)                                                                      \
    HAZARD(hazard_refusals, name, "mkdir kept; echo precious >kept/run; " setup "; host plain",    \
           .warning = "already exists, so this run goes to", .unrecorded = true,                   \
           .check = went_beside_it)

OCCUPIED(an_output_that_is_a_file_is_not_overwritten, "ln kept/run rec")
OCCUPIED(an_output_that_holds_files_is_not_overwritten, "mkdir rec; ln kept/run rec/run")
OCCUPIED(an_output_that_is_a_symbolic_link_is_not_followed,
         "mkdir kept/empty; ln -s kept/empty rec")

Test(hazard_refusals, someone_elses_directory_is_not_used)
{
    run_ok("mkdir -m 777 theirs");
    if (chown("theirs", NOBODY, NOBODY))
        cr_skip_test("only root can give a directory away");
    outcome result = run_ok("SECT_QUIET=1 SECT_OUTPUT=theirs LD_PRELOAD=$AGENT env true");
    assert_refused(result, 0, "theirs");
    cr_assert_str_empty(run_ok("ls -A theirs").out);
}

static void files_are_private(const trial *profiled)
{
    const char *open_to_others = run_ok("find rec -perm /077").out;
    cr_assert_str_empty(open_to_others, "%s: %s", profiled->source, open_to_others);
}

HAZARD(hazard_refusals, new_files_are_private_whatever_the_umask, "umask 0; host spawns fork",
       .check = files_are_private)

/* The loader ignores LD_PRELOAD in such a program, so this one is linked with the agent. */
Test(hazard_refusals, a_set_id_program_ignores_the_settings_and_survives_being_execed)
{
    run_ok("echo 'int main(void) { return !getauxval(AT_SECURE); }' | cc -include sys/auxv.h -xc -"
           " -o privileged -Wl,--no-as-needed,-rpath,$BUILD/lib -L$BUILD/lib -lsect");
    if (chown("privileged", (uid_t)-1, NOBODY) || chmod("privileged", S_ISGID | 0755) ||
        run("SECT_OUTPUT=chosen ./privileged").status)
        cr_skip_test("cannot make a set-group-id program here");
    cr_assert_str_eq(run_ok("ls").out, "privileged\n");
    hazard_try(&(hazard){.command = "host execs ../privileged"});
}

#define IN_CONTAINER "unshare --user --pid --fork "

Test(hazard_refusals, two_jobs_with_one_pid_get_a_recording_each)
{
    require_namespaces(IN_CONTAINER);
    run_ok("seq 3 | xargs -P 3 -I {} " IN_CONTAINER
           "env LD_PRELOAD=$AGENT $PROGRAMS/hazards/plain");
    const json_t *reports =
        run_json("for each in *; do sect report $each --json --by process; echo ,; done |"
                 " sed '1s/^/[/; $s/,/]/'");
    cr_assert_eq(json_array_size(reports), 3);
    for (size_t i = 0; i < json_array_size(reports); i++)
        cr_assert_eq(row_count(json_array_get(reports, i)), 1);
}

Test(hazard_refusals, containers_of_one_job_may_share_a_pid)
{
    require_namespaces(IN_CONTAINER);
    hazard_try(&(hazard){.command = "host sh -c '" IN_CONTAINER "spawns child & " IN_CONTAINER
                                    "spawns child & " IN_CONTAINER "spawns child; wait'"});
}
