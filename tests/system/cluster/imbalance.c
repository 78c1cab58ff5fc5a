/* The commands on a job whose every number is known. */
#include <math.h>

#include "base/units.h"
#include "support/report.h"
#include "support/synthetic.h"
#include "support/truth.h"

#define RUN(process, ...) synthetic_run(process, (synthetic_samples){.stack = __VA_ARGS__})
#define REPORT(flags) run_json("sect report job --json " flags)

/* Every rank has pid 100. Ranks 0 and 1 are on machines of one name whose monotonic clocks differ,
 * and by the wall clock rank R starts at R s. In ms of CPU time:
 *
 *   rank   load   solve, recursive   sum, under it   not sampled
 *   0      100    -                  -               -
 *   1      100    200                100             -
 *   2      100    500                -               -
 *   5      40     100                300             -             and a child with 60 of load */
static void write_job(void)
{
    static const struct {
        const char *host;
        int rank;
        unsigned load, solve, sum;
    } ranks[] = {{"a", 0, 100, 0, 0},
                 {"a", 1, 100, 200, 100},
                 {"b", 2, 100, 500, 0},
                 {"c", 5, 40, 100, 300},
                 {"c", 5, 60, 0, 0}};
    for (int i = 0; i < 5; i++) {
        synthetic_process *app = synthetic_begin("job", i < 4 ? "app" : "child", i < 4 ? 100 : 101);
        process_header *header = synthetic_header(app);
        header->rank = ranks[i].rank;
        header->start_wall_ns = (uint64_t)(1000 + header->rank) * NS_PER_SECOND;
        header->start_ns = (uint64_t)(9000 - 1000 * header->rank) * NS_PER_SECOND;
        snprintf(header->host, sizeof header->host, "%s", ranks[i].host);
        synthetic_thread(app, header->pid, header->program);
        RUN(app, "main;load", ranks[i].load);
        if (ranks[i].solve) {
            unsigned step = synthetic_phase(app, "step", 0);
            RUN(app, "main;solve;solve", ranks[i].solve, .phase = step);
            if (ranks[i].sum)
                RUN(app, "main;solve;sum", ranks[i].sum,
                    .phase = synthetic_phase(app, "sum", step));
        }
        synthetic_end(app, ENDING_EXIT);
    }
}

/* `figure` is "", "total_" or "wall_". */
static void assert_spread(const json_t *report, const char *name, const char *figure, double min,
                          double mean, double max, int slowest)
{
    const char *fields[] = {"rank_min", "rank_mean", "rank_max", "slowest_rank"};
    double expected[] = {min / 1000, mean / 1000, max / 1000, slowest};
    for (size_t i = 0; i < 4; i++) {
        char field[32];
        snprintf(field, sizeof field, "%s%s", figure, fields[i]);
        assert_near(number_of(row_named(report, name), field), expected[i], 1e-9, field);
    }
}

Test(imbalance, a_rank_without_a_function_counts_as_zero, .init = write_job)
{
    json_t *report = REPORT("");
    cr_assert_eq(number_of(report, "ranks"), 4);
    assert_spread(report, "load", "", 100, 100, 100, 0);
    assert_spread(report, "solve", "", 0, 200, 500, 2);
    assert_spread(report, "solve", "total_", 0, 300, 500, 2);
    assert_spread(report, "sum", "", 0, 100, 300, 5);
    assert_spread(report, "main", "total_", 100, 400, 600, 2);
    cr_assert_null(json_object_get(row_named(report, "main"), "slowest_rank"));
    assert_spread(REPORT("--by module"), "landmarks", "", 100, 400, 600, 2);
}

Test(imbalance, phases_have_it_in_cpu_time_and_wall_time, .init = write_job)
{
    json_t *report = REPORT("--by phase");
    assert_spread(report, "step", "", 0, 200, 500, 2);
    assert_spread(report, "step", "total_", 0, 300, 500, 2);
    assert_spread(report, "step/sum", "wall_", 0, 100, 300, 5);
    assert_spread(report, "(none)", "total_", 100, 100, 100, 0);
    assert_spread(REPORT("--by phase --to 2.2s"), "step", "wall_", 0, 75, 200, 1);
}

Test(imbalance, filters_choose_the_ranks_that_count, .init = write_job)
{
    assert_spread(REPORT("--rank 1-2,5"), "solve", "", 100, 800.0 / 3, 500, 2);
    assert_spread(REPORT("--function sum"), "solve", "total_", 0, 100, 300, 5);
    assert_spread(REPORT("--process app"), "load", "", 40, 85, 100, 0);
    json_t *one = REPORT("--rank 5");
    assert_near(number_of(one, "total"), 0.5, 1e-9, "rank 5");
    cr_assert_null(json_object_get(row_named(one, "solve"), "rank_max"));

    assert_refused(run("sect report job --rank 3"), 1, "no rank '3': this recording has 0-2, 5");
    assert_refused(run("sect report job --rank 2-"), 2, "--rank cannot be '2-'");
    assert_refused(run("sect record -qo one true && sect report one --by rank"), 1, "has no ranks");
}

Test(imbalance, text_and_csv_have_the_same_figures, .init = write_job)
{
    const char *text = run_ok("sect report job | tr -s ' '").out;
    assert_contains(text, "4 ranks on 3 hosts");
    assert_contains(text, " 0 200 ms 500 ms 2 landmarks solve\n");
    assert_contains(run_ok("sect report job --sort total | tr -s ' '").out,
                    " 0 300 ms 500 ms 2 landmarks solve\n");
    assert_contains(run_ok("sect report job --by phase | sed -n '/wall time/,$p' | tr -s ' '").out,
                    " 0 100 ms 300 ms 5 step/sum\n");
    const char *csv = run_ok("sect report job --csv").out;
    assert_contains(csv, ",rank_min,rank_mean,rank_max,slowest_rank,total_rank_min,");
    assert_contains(csv, ",0.0,0.2,0.5,2,0.0,0.3,0.5,2");
}

Test(imbalance, the_next_command_keeps_the_ranks, .init = write_job)
{
    assert_contains(run_ok("sect report job --by phase --rank 1-2 | grep ^Next").out, "--rank 1-2");
}

Test(imbalance, a_rank_is_one_row_with_its_children, .init = write_job)
{
    json_t *report = REPORT("--by rank");
    cr_assert_eq(row_count(report), 4);
    assert_near(number_of(row_named(report, "5"), "self"), 0.5, 1e-9, "rank 5");
    cr_assert_str_eq(string_of(row_at(report, 0), "host"), "b");
    cr_assert_null(json_object_get(row_at(report, 0), "mpi"));
}

Test(imbalance, the_wall_clock_aligns_the_ranks, .init = write_job)
{
    assert_near(number_of(REPORT(""), "wall"), 5.44, 1e-9, "the job");
    json_t *report = REPORT("--by rank --from 1s --to 2.1s");
    assert_near(number_of(row_named(report, "1"), "self"), 0.4, 1e-9, "rank 1");
    assert_near(number_of(row_named(report, "2"), "self"), 0.1, 1e-9, "rank 2");
    assert_near(number_of(report, "total"), 0.5, 1e-9, "all");
}

Test(imbalance, the_other_commands_take_a_job_and_a_rank, .init = write_job)
{
    json_t *series = json_object_get(run_json("sect timeline job --rank 1,2 --json"), "series");
    cr_assert_eq(json_array_size(series), 2);
    cr_assert_eq(number_of(json_array_get(series, 1), "rank"), 2);
    assert_contains(run_ok("sect timeline job").out, "rank 5");
    cr_assert_str_eq(run_ok("sect export job --rank 2 --format folded -o - | wc -l").out, "2\n");
    cr_assert_str_eq(
        run_ok("sect export job --format perfetto -o - | grep -aoE 'rank [0-9]' | sort -u | xargs")
            .out,
        "rank 0 rank 1 rank 2 rank 5\n");
    assert_near(number_of(row_named(run_json("sect diff job job --rank 2 --json"), "solve"), "new"),
                0.5, 1e-9, "diff");
    cr_assert_eq(number_of(run_json("sect paths longest job --rank 1 --json"), "symbols"), 3);
}
