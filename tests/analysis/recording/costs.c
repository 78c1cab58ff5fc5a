/* Reading a cost: from several streams, with its own weights, and from files that change. */
#include "analysis/profile/selection.h"
#include "base/units.h"
#include "support/command.h"
#include "support/synthetic.h"

/* 100 samples of a millisecond in three chunks, at 0.5 ms, 1.5 ms and so on. */
static recording *opened(void)
{
    synthetic_process *app = synthetic_begin("rec", "app", 10);
    synthetic_thread(app, 10, "app");
    synthetic_run(app, (synthetic_samples){"main;load", .count = 30});
    synthetic_new_chunk(app);
    synthetic_run(app, (synthetic_samples){"main;parse", .count = 20, .in_kernel = 1});
    synthetic_new_chunk(app);
    synthetic_run(app, (synthetic_samples){"main;solve", .count = 50});
    synthetic_end(app, ENDING_EXIT);
    failure why;
    recording *run = recording_open("rec", &why);
    cr_assert(run, "%s", why.text);
    return run;
}

static recording_cost cpu_of(const recording *run)
{
    return *cost_of(run, COST_CPU, &(failure){""});
}

static double total_ms(const recording_cost *cost)
{
    double sum = 0;
    cost_each_sample(sample, cost, cost->run->threads.items, 0)
        sum += sample->cost;
    return sum / NS_PER_MS;
}

Test(costs, the_flag_names_the_rows_of_the_table)
{
    recording *run = opened();
    char names[] = COST_NAMES, *rest = names;
    for (cost_id id = 0; id < COST_COUNT; id++) {
        const char *name = strsep(&rest, "|");
        failure why;
        const recording_cost *cost = cost_of(run, id, &why);
        if (cost)
            cr_assert_str_eq(cost->name, name);
        else
            assert_contains(why.text, arena_format(&run->memory, "--cost %s needs", name));
    }
    cr_assert_null(rest);
    recording_close(run);
}

Test(costs, streams_are_merged_by_time)
{
    recording *run = opened();
    recording_cost twice = cpu_of(run);
    twice.streams[twice.stream_count++] = STREAM_CPU;
    uint64_t count = 0;
    cost_each_sample(sample, &twice, run->threads.items, 0)
        cr_assert_eq(sample->time_ns, count++ / 2 * NS_PER_MS + NS_PER_MS / 2);
    cr_assert_eq(count, 200);
    recording_close(run);
}

static double thrice_the_kernels(const recording_cost *cost, const recording_thread *thread,
                                 const recording_sample *sample)
{
    cr_assert_eq(thread, cost->run->threads.items);
    return sample->in_kernel ? 3 * sample->cost : 0;
}

Test(costs, a_cost_weighs_samples_and_leaves_out_those_without_weight)
{
    recording *run = opened();
    recording_cost kernel = cpu_of(run);
    kernel.weigh = thrice_the_kernels;
    cr_assert_float_eq(total_ms(&kernel), 60, 1e-9);
    cost_each_sample(sample, &kernel, run->threads.items, 0)
        cr_assert(sample->in_kernel);
    recording_close(run);
}

Test(costs, a_span_of_time_takes_its_part_of_a_sample_that_lasted)
{
    selection chosen = {.filter = {.from_ns = 100, .to_ns = 200}};
    const struct {
        uint64_t start_ns, end_ns;
        double part;
    } cases[] = {{0, 100, 0}, {50, 150, 0.5}, {120, 130, 1}, {0, 400, 0.25}, {200, 300, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        recording_sample sample = {cases[i].end_ns, cases[i].end_ns - cases[i].start_ns, .cost = 8};
        cr_assert_eq(selection_clip(&chosen, &sample) ? sample.cost : 0, 8 * cases[i].part);
    }
}

Test(costs, a_file_that_is_cut_while_open_gives_a_warning)
{
    recording *run = opened();
    recording_cost cpu = cpu_of(run);
    cr_assert_float_eq(total_ms(&cpu), 100, 1e-9);
    cr_assert(run->complete && !run->warnings.count);
    run_ok("truncate --size %d rec/*.process", 3 * CHUNK_ALIGNMENT);
    cr_assert_float_eq(total_ms(&cpu), 50, 1e-9);
    cr_assert_not(run->complete);
    assert_contains(run->warnings.items[0], "changed or was removed while it was being read");
    recording_close(run);
}
