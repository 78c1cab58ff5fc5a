/* sect record -p and sect top -p. */
#include "system/attach/service.h"

#define DENIED "$PROGRAMS/hazards/denies_events EPERM"
#define IN_NAMESPACES "unshare --map-root-user --mount --pid --fork"
#define IDLER "sh -c 'echo ready >&2; read -r line || :'"
#define SUSPEND                                                                                    \
    "kill -STOP $sect; " AWAIT("! grep -h State: /proc/$sect/task/*/status | grep -qv stopped")

Test(attach, old_and_new_threads_children_and_libraries_are_recorded)
{
    require_sampling_from_outside();
    run_ok(START(SERVICE) ATTACH AWAIT_LOOK WORK INTERRUPT FINISH "test -s rec/report.txt");
    json_t *report = assert_service_is_whole();
    assert_ran_once(report, "in_library");
    cr_assert_str_eq(text_of(report, "warnings"), "[]");
    assert_contains(text_of(report, "notes"), "kernel time is known by thread only");
    json_t *reader = row_named(truth_report("--by thread"), "reader");
    double truth = number_of(row_at(run_json("cat truth"), 0), "seconds");
    assert_near(number_of(reader, "self"), truth, truth / 5, "the reader's time");
    cr_assert_gt(number_of(reader, "system"), truth / 2);

    json_t *processes = truth_report("--by process");
    cr_assert_eq(row_count(processes), 3);
    cr_assert_str_eq(string_of(row_at(processes, 0), "ended"), "running");
    cr_assert_str_eq(string_of(row_at(processes, 1), "ended"), "exit");
    if (!has_yama())
        cr_assert_gt(number_of(row_named(truth_report("--cost wait"), "await_request"), "total"),
                     0);
}

Test(attach, it_ends_with_the_processes_or_the_duration_and_leaves_out_the_past)
{
    require_sampling_from_outside();
    run_ok(START(SERVICE) WORK
           "sect record -q -p $pid --duration 50ms 3>&-; "
           "sect record -q -p \"$pid $pid\" --duration 50ms 3>&-; "
           "mv service.$pid.sect first; mv service.$pid.2.sect second; " ATTACH FINISH
           "wait $sect");
    json_t *timed = run_json("sect report second --json");
    cr_assert_geq(number_of(timed, "wall"), 0.05);
    cr_assert_lt(number_of(timed, "total"), SERVICE_SECONDS / 5);
    cr_assert(json_is_true(json_object_get(truth_report(""), "complete")));
}

Test(attach, the_program_goes_on_when_sect_is_killed)
{
    run_ok(START(SERVICE) ATTACH "echo >&3; kill -KILL $sect; wait $sect || :; " FINISH
                                 "grep -q ']}' truth");
    cr_assert(json_is_false(json_object_get(truth_report(""), "complete")));
    assert_contains(text_of(truth_report(""), "warnings"), "sect was killed");
}

/* Its parent, cat, never waits for it, so /proc goes on knowing how it ended. */
Test(attach, a_process_that_is_killed_does_not_count_as_exited)
{
    run_ok(START("sh -c 'sleep 100 & echo $! >victim; echo ready >&2; exec cat'") AWAIT(
        "grep -qx cat /proc/$pid/comm && grep -qx sleep /proc/$(cat victim)/comm")
               ATTACH_BY("", "-p $(cat victim)") "kill -KILL $(cat victim); wait $sect; " FINISH);
    json_t *report = truth_report("");
    cr_assert(json_is_false(json_object_get(report, "complete")));
    assert_contains(text_of(report, "warnings"), "killed or crashed");
}

Test(attach, a_thread_that_never_runs_waits_all_its_life)
{
    run_ok(START(IDLER)
               AWAIT("grep -q 'State:.S' /proc/$pid/status") "sect record -q -o rec -p $pid "
                                                             "--duration 50ms 3>&-; " FINISH);
    json_t *thread = row_at(truth_report("--by thread --cost wall"), 0);
    double life = number_of(thread, "wall");
    assert_near(number_of(thread, "self"), life, 0.002, "its time");
    /* It may have been preempted on its way into the sleep. */
    assert_near(number_of(thread, "asleep") + number_of(thread, "preempted"), life, 0.002,
                "its time off the CPU");
}

Test(attach, a_child_that_may_not_be_read_has_its_totals_and_a_warning)
{
    run_ok(START("sh -c '$PROGRAMS/attach/worker 0.1 secret; true'") ATTACH WORK INTERRUPT FINISH);
    json_t *report = truth_report("--by process");
    assert_near(number_of(row_named(report, "worker"), "self"), SERVICE_SECONDS, SERVICE_MARGIN,
                "its CPU time");
    assert_contains(text_of(report, "warnings"), "not dumpable, so it has only its totals");
}

/* The work fills the largest ring several times over. The kernel tells of a loss with the next
 * record on that CPU, so all runs on one, and the exit is such a record. */
Test(attach, what_a_full_ring_loses_is_told_and_still_counted)
{
    require_sampling_from_outside();
    run_ok(START("taskset -c $(cut -d' ' -f39 /proc/$$/stat) " SERVICE) ATTACH SUSPEND WORK
           "kill -CONT $sect; echo $pid >pid; " AWAIT(
               "sect report rec --thread $pid --json | jq -e '.total > 0.09'") FINISH "wait $sect");
    json_t *report = run_json("sect report rec --json --thread $(cat pid)");
    cr_assert_gt(number_of(report, "lost"), 0);
    assert_contains(text_of(report, "warnings"), "missing for threads that ended meanwhile");
    assert_near(number_of(report, "total"), SERVICE_SECONDS, SERVICE_MARGIN, "its CPU time");
}

/* In a namespace of its own, the test can choose the next pid. Births are known to 10 ms. */
#define REUSE_PID                                                                                  \
    "sleep 0.02; echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid; " SERVICE                        \
    " <>in 2>again & test $! = $pid; " AWAIT("grep -qs ready again")

static void check_reused_pid(const char *prefix)
{
    keep_capabilities();
    if (run(IN_NAMESPACES " --mount-proc sh -c 'echo 500 >/proc/sys/kernel/ns_last_pid'").status)
        cr_skip_test("namespaces are not permitted here");
    run_ok(IN_NAMESPACES " --mount-proc bash -ec \"$(cat <<'END'\n" START(IDLER)
               ATTACH_BY("%s", "-p $pid") SUSPEND FINISH REUSE_PID "kill -CONT $sect; wait $sect"
                                                                   "\nEND\n)\"",
           prefix);
    json_t *report = truth_report("--by process");
    cr_assert_eq(row_count(report), 1);
    cr_assert_str_eq(string_of(row_named(report, "sh"), "ended"), "exit");
    cr_assert_eq(row_count(truth_report("--by thread --cost wall")), 1);
}

Test(attach, a_pid_that_is_used_again_is_not_followed)
{
    check_reused_pid("");
}

Test(attach, nor_is_it_without_perf_events)
{
    check_reused_pid(DENIED);
}

Test(attach, an_exec_is_followed)
{
    require_sampling_from_outside();
    run_ok(START("sh -c 'echo ready >&2; read -r line; exec " SERVICE "'") ATTACH
           "echo >&3; " WORK FINISH "wait $sect");
    assert_ran_once(assert_service_is_whole(), "in_library");
    cr_assert_str_eq(string_of(row_named(truth_report("--by process"), "sh"), "ended"), "exec");
}

Test(attach, a_program_that_was_deleted_has_its_names)
{
    require_sampling_from_outside();
    run_ok("cp $PROGRAMS/attach/{service,liblate.so} .; " START(
        "LD_PRELOAD=./liblate.so ./service 0.1 ./liblate.so") "rm service liblate.so; " ATTACH WORK
               INTERRUPT FINISH);
    assert_ran_once(assert_service_is_whole(), "in_library");
}

Test(attach, a_process_in_other_namespaces_has_its_names)
{
    keep_capabilities();
    require_sampling_from_outside();
    if (run(IN_NAMESPACES " mount -t tmpfs none /mnt").status)
        cr_skip_test("namespaces are not permitted here");
    run_ok(START(IN_NAMESPACES " sh -c 'mount -t tmpfs none /mnt; cp $PROGRAMS/attach/* /mnt; "
                               "exec /mnt/service 0.1 /mnt/liblate.so'")
               ATTACH WORK INTERRUPT FINISH);
    assert_ran_once(assert_service_is_whole(), "in_library");
    assert_contains(run_ok("sect report rec --by line").out, "service.c:");
}

Test(attach, without_perf_events_it_gives_totals_and_waits)
{
    run_ok(START(SERVICE) ATTACH_BY(DENIED, "-p $pid") AWAIT_LOOK WORK INTERRUPT FINISH
           "echo $pid >pid");
    assert_contains(run_ok("cat said").out, "counted and not sampled, because");
    json_t *report = truth_report("");
    cr_assert_eq(number_of(report, "samples"), 0);
    assert_contains(text_of(report, "warnings"), "perf_event_open is not permitted");
    /* The main thread outlives the recording, so its last reading has all of its time. */
    json_t *main = run_json("sect report rec --json --thread $(cat pid)");
    assert_near(number_of(main, "total"), SERVICE_SECONDS, SERVICE_MARGIN, "its CPU time");
    if (!has_yama())
        cr_assert_gt(number_of(row_named(truth_report("--cost wait"), "await_request"), "total"),
                     0);
}

Test(attach, without_perf_events_other_threads_have_totals_too)
{
    run_ok(START("$PROGRAMS/attach/worker 0.1") ATTACH_BY(DENIED, "-p $pid") WORK INTERRUPT FINISH);
    assert_near(number_of(truth_report(""), "total"), SERVICE_SECONDS, SERVICE_MARGIN,
                "the CPU time");
}

/* The service takes 12 beside sect's own 4. Events would make that depend on the number of CPUs. */
Test(attach, running_out_of_descriptors_is_told)
{
    run_ok(START(SERVICE) "(exec 3>&-; ulimit -n 14; " DENIED
                          " sect record -q -o rec -p $pid --duration 50ms); " FINISH);
    assert_contains(text_of(truth_report(""), "warnings"), "ran out of file descriptors");
}

Test(attach, too_little_locked_memory_is_named)
{
    require_sampling_from_outside();
    if (run("grep -qx -e -1 /proc/sys/kernel/perf_event_paranoid").status == 0)
        cr_skip_test("this machine sets no limit");
    /* Each recorder takes what is left of the user's allowance, until one finds none. */
    outcome result =
        run_ok(START(SERVICE) "ulimit -l 0; for i in $(seq 20); do rm -f said; " ATTACH_BY(
            "", "-p $pid -o rec$i") "if grep warning said; then break; fi; done; " FINISH "wait");
    assert_contains(result.out, "too little memory may be locked: raise ulimit -l");
}

Test(attach, top_follows_a_running_process_and_leaves_nothing_behind)
{
    require_sampling_from_outside();
    run_ok("mkdir tmp; " START(SERVICE) "TMPDIR=tmp sect top -p $pid --json --refresh 50ms >frames "
                                        "3>&- & top=$!; " AWAIT("test -s frames") WORK FINISH
           "wait $top; rmdir tmp");
    assert_contains(run_ok("tail -n 1 frames").out, "in_old_thread");
    assert_refused(run("sect top -p $$ rec"), 2, "not both");
}

Test(attach, what_cannot_be_attached_to_is_refused_in_a_line)
{
    assert_refused(run("sect record -p 0"), 2, "process ids");
    assert_refused(run("sect record -p redis"), 2, "pidof");
    assert_refused(run("sect record -p ''"), 2, "no process id");
    assert_refused(run("sect record -p $$ $$"), 2, "commas");
    assert_refused(run("sect record -p $$ --paused"), 2, "needs the agent");
    assert_refused(run("sect record -p $$,$(cat /proc/sys/kernel/pid_max)"), 1, "no process");
    assert_refused(run("exec sect record -p $$"), 1, "sect itself");
    assert_refused(run(START(SERVICE) "sect record -p $(ls /proc/$pid/task | grep -vx $pid)"), 1,
                   "is a thread of process");
    assert_refused(
        run("rm in err; " START("$PROGRAMS/attach/worker 0 secret") "sect record -p $pid"), 1,
        "not dumpable");
    run_ok("! ls -d *.sect");
}

Test(attach, another_users_process_is_refused)
{
    if (run("setpriv --reuid=65534 true").status)
        cr_skip_test("only root can become another user");
    assert_refused(
        run(START(
            "setpriv --reuid=65534 sh -c 'echo ready >&2; read -r line'") "sect record -p $pid"),
        1, "belongs to user 65534");
}
