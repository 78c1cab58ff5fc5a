/* sect record -p and sect top -p. */
#include "system/attach/service.h"

#define DENIED "$PROGRAMS/hazards/denies_events EPERM"
#define IN_NAMESPACES "unshare --map-root-user --mount --pid --fork"

Test(attach, old_and_new_threads_children_and_libraries_are_recorded)
{
    require_sampling_from_outside();
    run_ok(START(SERVICE) ATTACH WORK INTERRUPT FINISH "test -s rec/report.txt");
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
    run_ok(START(SERVICE) ATTACH "echo >&3; kill -KILL $sect; " FINISH "grep -q ']}' truth");
    cr_assert(json_is_false(json_object_get(truth_report(""), "complete")));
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
    run_ok(START(SERVICE) ATTACH_BY(DENIED, "-p $pid") WORK INTERRUPT FINISH "echo $pid >pid");
    assert_contains(run_ok("cat said").out, "counted and not sampled, because");
    json_t *report = truth_report("");
    cr_assert_eq(number_of(report, "samples"), 0);
    assert_contains(text_of(report, "warnings"), "perf_event_open is not permitted");
    /* The main thread outlives the recording, so its last reading has all of its time. */
    json_t *main = run_json("sect report rec --json --thread $(cat pid)");
    assert_near(number_of(main, "total"), SERVICE_SECONDS, SERVICE_SECONDS / 5, "its CPU time");
    if (!has_yama())
        cr_assert_gt(number_of(row_named(truth_report("--cost wait"), "await_request"), "total"),
                     0);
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
    assert_refused(run("rm in err; " START("$PROGRAMS/attach/secretive") "sect record -p $pid"), 1,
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
