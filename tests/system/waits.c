/* Waits, against programs that time their own. */
#include <math.h>

#include "base/macros.h"
#include "support/command.h"
#include "support/make.h"
#include "support/report.h"
#include "support/synthetic.h"

/* Each end of a wait is known to within a look, and on a crowded machine looks come late. */
static void assert_near(const char *what, double found, double truth)
{
    cr_assert(fabs(found - truth) < 0.1 + 0.15 * truth, "%s: %g s, and truly %g", what, found,
              truth);
}

static void check_kinds(const char *program)
{
    static const char *const reasons[] = {"sleep", "pipe", "network", "poll", "condition", "child"};
    json_t *truth = run_json("sect record -q -o rec $PROGRAMS/waits/%s", program);
    int pid = (int)number_of(truth, "pid");
    json_t *by_reason = run_json("sect report rec --thread %d --by reason --json", pid);
    json_t *by_function = run_json("sect report rec --thread %d --cost wait --json", pid);
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        char function[32];
        snprintf(function, sizeof function, "in_%s", reasons[i]);
        double seconds = number_of(truth, reasons[i]);
        assert_near(reasons[i], number_of(row_named(by_reason, reasons[i]), "self"), seconds);
        assert_near(function, number_of(row_named(by_function, function), "total"), seconds);
    }
    cr_assert_geq(number_of(by_function, "whole_stacks"), 0.99);

    json_t *in_phase = run_json("sect report rec --thread %d --phase rest --by reason --json", pid);
    assert_near("the phase", number_of(row_named(in_phase, "sleep"), "self"),
                number_of(truth, "sleep"));
    json_t *all = run_json("sect report rec --cost wait --json");
    cr_assert_gt(number_of(row_named(all, "send_late"), "total"), 0, "new threads are followed");
}

Test(waits, each_has_its_reason_caller_and_phase)
{
    check_kinds("kinds");
}

Test(waits, stacks_are_whole_without_optimization)
{
    check_kinds("unoptimized");
}

Test(waits, running_and_waiting_add_up_to_each_life_and_elapsed_time_to_the_run)
{
    run_ok("sect record -q -o rec $PROGRAMS/waits/journal");
    json_t *threads = run_json("sect report rec --cost wall --by thread --json");
    size_t checked = 0;
    for (size_t i = 0; i < row_count(threads); i++) {
        json_t *row = row_at(threads, i);
        if (!json_is_number(json_object_get(row, "tid")))
            continue;
        /* The main thread's CPU time includes the start-up, before its life as recorded. */
        cr_assert_float_eq(number_of(row, "self"), number_of(row, "wall"), 0.02);
        checked++;
    }
    cr_assert_eq(checked, 16);
    json_t *elapsed = run_json("sect report rec --cost elapsed --json");
    cr_assert_float_eq(number_of(elapsed, "total"), number_of(elapsed, "wall"), 1e-3);
}

Test(waits, a_lock_is_named_with_its_holder_and_idle_threads_do_not_bury_it)
{
    outcome result = run_ok("sect record -o rec $PROGRAMS/waits/journal");
    const char *texts[] = {result.err, run_ok("sect report rec").out,
                           run_ok("cat rec/report.txt").out};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_contains(texts[i], "It mostly waited");
        assert_contains(texts[i], "the lock journal_lock");
        assert_contains(texts[i], "add_entry");
        cr_assert_null(strstr(texts[i], "await_work\n"), "%s", texts[i]);
    }
    assert_contains(result.err, "Next: sect report rec --cost blocked --own --by line");
    cr_assert_null(find_row(run_json("sect report rec --cost blocked --json"), "await_work"));
    cr_assert_gt(share_of(run_json("sect report rec --cost wait --json"), "await_work", "total"),
                 0.5);

    json_t *lock = row_at(run_json("sect report rec --by lock --json"), 0);
    json_t *holder = json_array_get(json_object_get(lock, "holders"), 0);
    cr_assert_str_eq(string_of(lock, "name"), "journal_lock");
    cr_assert_str_eq(string_of(holder, "name"), "flush_journal");
    cr_assert_gt(number_of(holder, "self"), number_of(lock, "self") / 2);

    assert_contains(run_ok("sect annotate rec add_entry --cost wait").out, "pthread_mutex_lock");
    assert_contains(run_ok("sect export rec --cost wait --format folded").out,
                    "add_entry;flush_journal;");
    json_t *same = run_json("sect diff rec rec --cost wait --own --json");
    assert_near("sleeps", number_of(row_named(same, "flush_journal"), "new"), 1.2);
}

Test(waits, children_are_followed_through_exec_and_files_are_named)
{
    run_ok("mkfifo queue; sect record -q -o rec sh -c '(sleep 0.6; echo) 1<>queue & cat queue'");
    json_t *pipe = row_named(run_json("sect report rec --process cat --by reason --json"), "pipe");
    assert_contains(string_of(json_array_get(json_object_get(pipe, "files"), 0), "name"), "/queue");
    json_t *sleep = run_json("sect report rec --process sleep --by reason --json");
    assert_near("sleep", number_of(row_named(sleep, "sleep"), "self"), 0.6);
}

Test(waits, the_bare_preload_records_them_when_asked_and_leaves_no_child)
{
    outcome result = run_ok("SECT_WAITS=1 SECT_OUTPUT=rec LD_PRELOAD=$AGENT sh -c "
                            "'read -r children </proc/$$/task/$$/children; echo \"[$children]\"; "
                            "exec $PROGRAMS/waits/journal'");
    cr_assert_str_eq(result.out, "[]\n");
    assert_contains(result.err, "the lock journal_lock");
    run_ok("SECT_OUTPUT=none LD_PRELOAD=$AGENT sleep 0.1");
    assert_refused(run("sect report none --cost wait"), 1, "SECT_WAITS=1");
}

/* A gate that anything passes ends the comparison at its first look. */
Test(waits, two_commands_are_run_and_compared_by_their_waits)
{
    json_t *diff = run_json("sect diff --run --cost wall --fail-above 100000%% --json "
                            "'sleep 0.01' 'sleep 0.1'");
    cr_assert_str_eq(string_of(diff, "cost"), "wall");
    cr_assert_geq(number_of(diff, "new"), 0.09);
}

Test(waits, what_cannot_be_shown_is_refused)
{
    run_ok("sect record -q --no-waits -o none sleep 0.1; sect record -q -o rec sleep 0.1");
    cr_assert_null(strstr(run_ok("ls none").out, "observed"));
    assert_refused(run("sect report none --cost wait"), 1, "--no-waits");
    assert_refused(run("sect report rec --cost wait --by cpu"), 1, "on no CPU");
    assert_refused(run("sect top none --cost wall"), 1, "--no-waits");
}

Test(waits, a_recording_that_is_truncated_under_the_observer_ends_nothing)
{
    outcome result = run("sect record -q -o rec sh -c 'until ls rec/$$.*.observed; "
                         "do sleep 0.05; done; sleep 0.1; "
                         "truncate -s 0 rec/$$.*.observed; sleep 0.1; sleep 0.1; exit 7'");
    cr_assert_eq(result.status, 7, "%s", result.err);
}

Test(waits, they_need_no_perf_events)
{
    outcome result =
        run_ok("$PROGRAMS/hazards/denies_events EPERM sect record -o rec $PROGRAMS/waits/journal");
    assert_contains(result.err, "the lock journal_lock");
    cr_assert_str_eq(string_of(run_json("sect report rec --json"), "source"), "timer");
    json_t *lock = row_at(run_json("sect report rec --by lock --json"), 0);
    json_t *holder = json_array_get(json_object_get(lock, "holders"), 0);
    cr_assert_str_eq(string_of(holder, "name"), "flush_journal");
}

Test(waits, without_an_observer_each_thread_still_tells_sleep_from_preemption)
{
    json_t *truth =
        run_json("SECT_OUTPUT=rec SECT_QUIET=1 LD_PRELOAD=$AGENT $PROGRAMS/waits/rivals");
    int pid = (int)number_of(truth, "pid");
    json_t *row = row_at(run_json("sect report rec --by thread --thread %d --json", pid), 0);
    static const char *const kinds[] = {"asleep", "preempted"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        assert_near(kinds[i], number_of(row, kinds[i]), number_of(truth, kinds[i]));
        json_t *sum = run_json("sect timeline rec --thread %d -m %s --json | "
                               "jq '{sum: [.series[0].points[][2]] | add}'",
                               pid, kinds[i]);
        cr_assert_float_eq(number_of(sum, "sum"), number_of(row, kinds[i]), 0.02);
    }
}

Test(waits, a_child_keeps_its_parents_phase_and_a_pause_leaves_them_out)
{
    json_t *truth = run_json("sect record -q -o rec --paused $PROGRAMS/waits/markers");
    int pid = (int)number_of(truth, "pid");
    json_t *all = run_json("sect report rec --process %d --cost wait --json", pid);
    assert_near("outside", number_of(row_named(all, "outside"), "total"),
                number_of(truth, "outside"));
    json_t *paused = find_row(all, "paused");
    assert_near("paused", paused ? number_of(paused, "total") : 0, 0);
    json_t *shared =
        run_json("sect report rec --process %d --phase shared --by reason --json", pid);
    assert_near("the phase", number_of(row_named(shared, "sleep"), "self"),
                number_of(truth, "inside"));
    json_t *phases = run_json("sect report rec --by phase --json");
    cr_assert_eq(number_of(row_named(phases, "shared"), "count"), 1);
}

Test(waits, each_rank_has_its_own)
{
    require_program("mpirun.openmpi");
    allow_local_mpi();
    run_ok("mpirun.openmpi -n 2 sect record -q -o rec -- sh -c 'exec sleep $((OMPI_COMM_WORLD_RANK "
           "+ 1))'");
    for (int rank = 0; rank < 2; rank++) {
        json_t *report = run_json("sect report rec --rank %d --by reason --json", rank);
        assert_near("sleep", number_of(row_named(report, "sleep"), "self"), rank + 1);
    }
}

/* The serial part keeps its CPU time, and the parallel one gets no more than it lasted. So the
 * first wins wherever the halves did run side by side. */
static void check_serial_part(double parallel_seconds)
{
    const double slices = 0.05; /* Two of them at each end, and the stray samples of the rest. */
    json_t *cpu = run_json("sect report rec --json"),
           *elapsed = run_json("sect report rec --cost elapsed --json");
    double serial = number_of(row_named(elapsed, "serial"), "total");
    cr_assert_float_eq(serial, number_of(row_named(cpu, "serial"), "total"), slices);
    cr_assert_leq(number_of(row_named(elapsed, "parallel"), "total"), parallel_seconds + slices);
    if (parallel_seconds + 2 * slices < serial)
        cr_assert_str_eq(string_of(row_at(elapsed, 0), "name"), "serial");
}

Test(waits, elapsed_time_favours_the_serial_part_of_openmp)
{
    require_program("gcc");
    run_ok("gcc -O2 -fopenmp -I$SOURCE/tests/programs $SOURCE/tests/programs/waits/amdahl.c");
    check_serial_part(number_of(run_json("sect record -q -o rec ./a.out"), "parallel"));
}

Test(waits, elapsed_time_favours_the_serial_part_of_make)
{
    run_ok("printf 'all: a b\\n\\tdate +%%%%s.%%%%N >end\\na b: first\\n\\t$(APP) half\\n"
           "first:\\n\\t$(APP)\\n\\tdate +%%%%s.%%%%N >start\\n' >Makefile; "
           "sect record -q -o rec -- " MAKE_HERE "-j2 APP=$PROGRAMS/waits/amdahl");
    check_serial_part(
        number_of(run_json("jq -s '{parallel: (.[1] - .[0])}' start end"), "parallel"));
}

Test(waits, elapsed_time_is_shared_exactly_among_the_threads_that_ran)
{
    synthetic_process *app = synthetic_begin("rec", "app", 1);
    for (int tid = 1; tid <= 4; tid++) {
        synthetic_thread(app, tid, "app");
        if (tid == 1)
            synthetic_run(app, (synthetic_samples){.stack = "main;load", .count = 400});
        else
            synthetic_sleep(app, 400);
        synthetic_run(app, (synthetic_samples){.stack = "main;solve", .count = 200});
    }
    synthetic_end(app, ENDING_EXIT);
    synthetic_end_as_observed(synthetic_begin("rec", "app", 1));
    cr_assert_str_eq(string_of(row_at(run_json("sect report rec --json"), 0), "name"), "solve");
    json_t *elapsed = run_json("sect report rec --cost elapsed --json");
    cr_assert_str_eq(string_of(row_at(elapsed, 0), "name"), "load");
    cr_assert_float_eq(number_of(row_named(elapsed, "load"), "self"), 0.4,
                       0.002); /* Two samples. */
    cr_assert_float_eq(number_of(row_named(elapsed, "solve"), "self"), 0.2, 0.002);
}
