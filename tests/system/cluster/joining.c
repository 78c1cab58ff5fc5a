/* How ranks find each other, with the variables that Slurm sets in place of a launcher. */
#include "../hazards/harness.h"
#include "support/truth.h"

/* `rank JOB RANK SIZE COMMAND...` */
#define RANK                                                                                       \
    "rank() { env SLURM_JOB_ID=$1 SLURM_STEP_ID=0 SLURM_PROCID=$2 SLURM_STEP_NUM_TASKS=$3 "        \
    "\"${@:4}\"; }; "

static size_t count_of(const char *string, const char *part)
{
    size_t count = 0;
    for (; (string = strstr(string, part)); string++)
        count++;
    return count;
}

static void assert_ranks(const char *directory, int count)
{
    json_t *report = run_json("sect report %s --by rank --json", directory);
    cr_assert_eq(row_count(report), (size_t)count);
    cr_assert(json_is_true(json_object_get(report, "complete")));
    const char *text = run_ok("cat %s/report.txt", directory).out;
    char words[32];
    snprintf(words, sizeof words, ", %d ranks", count);
    assert_contains(text, words);
    cr_assert_not(strstr(text, "Warning"), "%s", text);
}

/* Brief ranks start, end and report all at once, and some end before others start. */
Test(joining, ranks_that_race_leave_one_summary_and_a_whole_report)
{
    for (int round = 0; round < 4; round++) {
        outcome job =
            run_ok(RANK "for r in {0..15}; do rank 7 $r 16 %s%d true & done; wait",
                   round % 2 ? "sect record -o job" : "LD_PRELOAD=$AGENT SECT_OUTPUT=job", round);
        cr_assert_eq(count_of(job.err, "Next: sect report"), 1, "%s", job.err);
        assert_ranks((char[]){'j', 'o', 'b', (char)('0' + round), 0}, 16);
    }
    cr_assert_str_eq(run_ok("ls").out, "job0\njob1\njob2\njob3\n");
}

Test(joining, of_two_jobs_that_race_for_a_directory_one_gets_all_of_it)
{
    outcome both =
        run_ok(RANK "for r in {0..5}; do for job in 1 2; do "
                    "rank $job $r 6 sect record -q -o job -- echo $job & done; done; wait");
    cr_assert(!strcmp(both.out, "1\n1\n1\n1\n1\n1\n") || !strcmp(both.out, "2\n2\n2\n2\n2\n2\n"),
              "%s", both.out);
    cr_assert_eq(count_of(both.err, "job already exists"), 6);
    assert_ranks("job", 6);
}

Test(joining, a_second_run_is_refused_or_moves_as_one)
{
    run_ok(RANK "for r in 0 1; do rank 7 $r 2 sect record -o job true; done");
    const char *before = run_ok("ls -lR --full-time job").out;
    assert_refused(run(RANK "rank 8 1 2 sect record -o job echo ran"), 1, "job already exists");
    assert_refused(run(RANK "rank 7 1 2 sect record -o job echo ran"), 1, "job already exists");
    assert_refused(run("sect record -o job echo ran"), 1, "job already exists");
    outcome moved =
        run_ok(RANK "for r in 0 1; do rank 8 $r 2 LD_PRELOAD=$AGENT SECT_OUTPUT=job true; done");
    cr_assert_eq(count_of(moved.err, "so this run goes to job.8.0\n"), 1, "%s", moved.err);
    assert_ranks("job.8.0", 2);
    assert_contains(run_ok(RANK "rank 9 1 2 LD_PRELOAD=$AGENT SECT_OUTPUT=job true").err,
                    "so this run goes to job.9.0\n");
    cr_assert_str_eq(run_ok("ls -lR --full-time job").out, before);
}

Test(joining, processes_that_claim_one_rank_all_run_and_are_all_recorded)
{
    outcome job =
        run_ok(RANK "for r in 0 0 0; do rank 7 $r 3 sect record -q -o job echo ran & "
                    "pids+=($!); done; for pid in ${pids[@]}; do wait $pid || exit; done");
    cr_assert_str_eq(job.out, "ran\nran\nran\n");
    cr_assert_eq(count_of(job.err, "job already has a rank 0 of this job"), 2, "%s", job.err);
    cr_assert_str_eq(run_ok("dirname */*.process | sort -u").out, "job\njob.2\njob.3\n");
}

Test(joining, a_rank_follows_those_that_began_a_second_run_early)
{
    run_ok(RANK "for r in 0 0 1 1; do rank 7 $r 2 sect record -q -o job true || exit; done");
    assert_ranks("job", 2);
    assert_ranks("job.2", 2);
}

Test(joining, a_stray_rank_variable_makes_no_job)
{
    outcome alone = run_ok("PMI_RANK=3 LD_PRELOAD=$AGENT SECT_FREQUENCY=x env true");
    assert_contains(alone.err, "SECT_FREQUENCY");
    assert_contains(alone.err, "Next: sect report");
}

Test(joining, default_names_follow_the_job_and_its_runs)
{
    run_ok(RANK "for r in 0 0 1 1; do rank 7 $r 2 sect record true; done");
    cr_assert_str_eq(run_ok("ls").out, "true.7.0.2.sect\ntrue.7.0.sect\n");
    assert_ranks("true.7.0.sect", 2);
    assert_ranks("true.7.0.2.sect", 2);
}

Test(joining, missing_and_killed_ranks_are_named)
{
    outcome first = run_ok(RANK "rank 7 0 3 sect record -o job true");
    cr_assert_str_eq(first.err, "sect: 1 of 3 ranks recorded so far: sect report job\n");
    cr_assert_eq(run(RANK "rank 7 2 3 sect record -o job sh -c 'kill -9 $$'").status, 137);
    const char *text = run_ok("cat job/report.txt").out;
    assert_contains(text, "only 2 of the job's 3 ranks are here (not rank 1)");
    assert_contains(text, "sh (rank 2, pid ");
}

/* Rank 0 never leaves, as when the launcher kills it. */
Test(joining, the_first_rank_to_fail_leaves_a_report)
{
    run(RANK "rank 7 0 3 LD_PRELOAD=$AGENT SECT_OUTPUT=job sh -c 'kill -9 $$'");
    outcome first = run(RANK "rank 7 1 3 sect record -o job false");
    cr_assert_eq(first.status, 1);
    cr_assert_str_eq(first.err, "sect: rank 1 failed; for the job until now: sect report job\n");
    assert_contains(run_ok("cat job/report.txt").out, "sh (rank 0, pid ");
    cr_assert_str_empty(run(RANK "rank 7 2 3 sect record -o job false").err);
}

Test(joining, a_program_that_cannot_start_leaves_the_name_free)
{
    run_ok("printf '#!/no/such/shell\\n' >broken; chmod +x broken");
    cr_assert_eq(run(RANK "rank 7 0 2 sect record -o job ./broken").status, 1);
    cr_assert_str_eq(run_ok("ls").out, "broken\n");
}

/* Hydra's proxy, played by a shell that has its arguments. */
Test(joining, the_port_of_mpich_tells_its_jobs_apart)
{
    const char *proxy =
        "proxy() { PMI_SIZE=2 PMI_RANK=$2 sh -c 'sh -c \"sect record -q true; :\"; :' "
        "hydra_pmi_proxy --control-port login:$1; }; ";
    run_ok("%s proxy 4000 0; proxy 4001 1; proxy 4000 1; proxy 4001 0", proxy);
    cr_assert_str_eq(run_ok("ls").out, "true.4000.sect\ntrue.4001.sect\n");
    assert_ranks("true.4001.sect", 2);
}

#define OWN_HOST "unshare --map-root-user --uts --pid --fork --time --monotonic "

/* Each rank is pid 1 of its host, and their monotonic clocks are hours apart. Rank 1 starts after
 * rank 0 has ended, and rank 2 after that, on a machine with the name of the first. */
Test(joining, hosts_share_no_pids_and_no_monotonic_clock)
{
    keep_capabilities();
    require_namespaces(OWN_HOST "1");
    outcome job =
        run_ok(RANK "hosts=(a b a); for r in 0 1 2; do rank 7 $r 3 " OWN_HOST
                    "$((50000 - 20000 * r)) sh -c 'hostname $0; LD_PRELOAD=$AGENT SECT_OUTPUT=job "
                    "exec $PROGRAMS/pretend_rank 50 0' ${hosts[r]}; done");
    assert_contains(job.err, "3 ranks on 2 hosts");
    assert_ranks("job", 3);
    json_t *series = json_object_get(run_json("sect timeline job --json"), "series");
    double ended = 0;
    for (size_t rank = 0; rank < 3; rank++) {
        json_t *lane = json_array_get(series, rank), *points = json_object_get(lane, "points");
        cr_assert(number_of(lane, "rank") == rank && number_of(lane, "pid") == 1);
        double start = json_number_value(json_array_get(json_array_get(points, 0), 0));
        cr_assert(start >= ended && start < 120, "rank %zu starts at %g s", rank, start);
        ended = json_number_value(
            json_array_get(json_array_get(points, json_array_size(points) - 1), 1));
    }
}

/* The launcher's variable reaches a rank elsewhere that has the launcher's pid. */
Test(joining, a_rank_with_its_launchers_pid_does_not_report)
{
    keep_capabilities();
    require_namespaces(OWN_HOST "1");
    outcome job = run_ok(OWN_HOST "1 env LD_PRELOAD=$AGENT SECT_OUTPUT=job bash -c '"
                                  "PMI_RANK=0 LD_PRELOAD= unshare --pid --fork "
                                  "env LD_PRELOAD=$AGENT true; exit'");
    cr_assert_eq(count_of(job.err, "Next: sect report"), 1, "%s", job.err);
    cr_assert_eq(number_of(run_json("sect report job --json"), "ranks"), 1);
}
