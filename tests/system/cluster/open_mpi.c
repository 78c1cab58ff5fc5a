/* Jobs under the real Open MPI, with local ranks that talk through shared memory and loopback. */
#include "support/truth.h"

static void build_workload(void)
{
    require_program("mpicc.openmpi");
    require_program("mpirun.openmpi");
    allow_local_mpi();
    /* MPI_Init switches so often that a rank would move to the timer, whose few ticks miss much
     * where there are more ranks than cores. A rate that is asked for keeps the event. */
    setenv("SECT_FREQUENCY", "997", true);
    run_ok("mpicc.openmpi -O2 -g -pthread -I$SOURCE/include -I$SOURCE/tests/programs "
           "$SOURCE/tests/hosts/uneven.c -o uneven");
}

static void assert_spread(const json_t *report, const char *name, const double ms[3], int slowest)
{
    const char *fields[] = {"total_rank_min", "total_rank_mean", "total_rank_max"};
    const json_t *row = row_named(report, name);
    for (size_t i = 0; i < 3; i++)
        assert_near(number_of(row, fields[i]) * 1000, ms[i], ms[i] ? 12 + ms[i] / 8 : 0, fields[i]);
    if (slowest >= 0)
        cr_assert_eq(number_of(row, "total_slowest_rank"), slowest);
}

static void assert_one_whole_job(outcome job, const char *directory)
{
    cr_assert_str_eq(job.out, "6\n");
    const char *next = strstr(job.err, "Next: sect report");
    cr_assert(next && !strstr(next + 1, "Next:") && !strstr(job.err, "warning"), "%s", job.err);
    const char *text = run_ok("cat %s/report.txt", directory).out;
    assert_contains(text, "4 ranks");
    cr_assert_not(strstr(text, "Warning"), "%s", text);

    json_t *report = run_json("sect report %s --json", directory);
    cr_assert(json_is_true(json_object_get(report, "complete")));
    cr_assert_eq(number_of(report, "ranks"), 4);
    assert_spread(report, "shared_work", (double[]){120, 120, 120}, -1);
    assert_spread(report, "uneven_work", (double[]){0, 225, 450}, 3);
    assert_spread(report, "lone_work", (double[]){0, 45, 180}, 1);
    assert_spread(run_json("sect report %s --by phase --json", directory), "solve",
                  (double[]){0, 225, 450}, 3);
}

Test(open_mpi, record_gives_one_recording_with_the_planted_imbalance)
{
    build_workload();
    assert_one_whole_job(run_ok("mpirun.openmpi -n 4 sect record -o job.sect -- ./uneven"),
                         "job.sect");

    /* A rank's time in MPI is at least that of one call, and at most what its work leaves. */
    json_t *ranks = run_json("sect report job.sect --by rank --json"),
           *first = row_named(ranks, "0");
    json_t *start = run_json("sect report job.sect --rank 0 --function ompi_mpi_init --json");
    cr_assert_gt(number_of(start, "total"), 0);
    cr_assert_geq(number_of(first, "mpi"), number_of(start, "total"));
    cr_assert_leq(number_of(first, "mpi"), number_of(first, "self") - 0.09);

    assert_contains(run_ok("sect report job.sect").out,
                    "Next: sect report job.sect --by rank --function uneven_work");

    const char *before = run_ok("ls -lR --full-time job.sect").out;
    outcome again = run("mpirun.openmpi -n 4 sect record -o job.sect -- ./uneven");
    cr_assert(again.status == 1 && !*again.out);
    assert_contains(again.err, "sect: job.sect already exists");
    cr_assert_str_eq(run_ok("ls -lR --full-time job.sect").out, before);
}

Test(open_mpi, bare_preload_gives_one_recording_named_for_the_job)
{
    build_workload();
    outcome job = run_ok("mpirun.openmpi -n 4 -x LD_PRELOAD=$AGENT ./uneven");
    cr_assert_str_eq(run_ok("ls -d *.sect | grep -cE '^uneven[.][0-9]+[.]sect$'").out, "1\n");
    assert_one_whole_job(job, "uneven.*.sect");
}

Test(open_mpi, a_recorded_launcher_is_no_rank)
{
    build_workload();
    run_ok("sect record -o job.sect -- mpirun.openmpi -n 2 ./uneven");
    json_t *report = run_json("sect report job.sect --by rank --json");
    cr_assert_eq(row_count(report), 3);
    cr_assert_gt(number_of(row_named(report, "(no rank)"), "self"), 0);
    assert_spread(run_json("sect report job.sect --json"), "lone_work", (double[]){0, 90, 180}, 1);
}
