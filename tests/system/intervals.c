/* The counters that each thread logs once an interval. */
#include "analysis/recording/intervals.h"
#include "analysis/recording/cost.h"
#include "support/truth.h"

static recording *opened(void)
{
    failure why;
    recording *run = recording_open("rec", &why);
    cr_assert(run, "%s", why.text);
    cr_assert_eq(run->threads.count, 1);
    return run;
}

/* Over the intervals that end within the thread's first `cpu_seconds`. */
static double sum_until(const recording *run, counter_id id, double cpu_seconds)
{
    double sum = 0, cpu_ns = 0;
    intervals_each(interval, run, run->threads.items) {
        counter_set set = interval->counters;
        cpu_ns += (double)set.values[COUNTER_CPU_NS];
        cr_assert(set.present & 1U << id);
        sum += cpu_ns <= cpu_seconds * 1e9 ? (double)set.values[id] : 0;
    }
    return sum;
}

static double sum_of(const recording *run, counter_id id)
{
    return sum_until(run, id, 1e9);
}

/* The program's own counts include its start, before the agent's. */
Test(intervals, add_up_to_the_kernels_counts)
{
    json_t *truth = truth_of("", "intervals");
    recording *run = opened();
    const recording_cost *cpu = cost_of(run, COST_CPU, &(failure){""});
    double start = cost_of_thread(cpu, run->threads.items).unsampled.of[UNSAMPLED_STARTUP] / 1e9;
    assert_near(sum_of(run, COUNTER_CPU_NS) / 1e9 + start, number_of(truth, "cpu"), 0.005, "cpu");
    assert_near(sum_of(run, COUNTER_USER_US) / 1e6, number_of(truth, "user"), start + 0.005,
                "user");
    assert_near(sum_of(run, COUNTER_SYSTEM_US) / 1e6, number_of(truth, "system"), start + 0.005,
                "system");
    assert_near(sum_of(run, COUNTER_FAULTS), number_of(truth, "faults"), 400, "faults");
    assert_near(sum_of(run, COUNTER_SWITCHES) - sum_of(run, COUNTER_PREEMPTIONS),
                number_of(truth, "sleeps"), 20, "voluntary switches");
    recording_close(run);
}

Test(intervals, show_when_faults_and_memory_came)
{
    double filled = number_of(truth_of("", "intervals"), "filled");
    recording *run = opened();
    cr_assert_lt(sum_until(run, COUNTER_FAULTS, 0.19), 200);
    memory_list sizes = intervals_read_memory(run, run->processes.items, NULL);
    cr_assert_geq(sizes.count, 20);
    assert_near((double)sizes.items[sizes.count - 1].resident_bytes -
                    (double)sizes.items[0].resident_bytes,
                filled, 0.03 * filled, "the growth in resident bytes");
    array_free(&sizes);
    recording_close(run);
}

Test(intervals, are_as_long_as_asked)
{
    double cpu = number_of(truth_of("--interval 50ms", "intervals"), "cpu");
    recording *run = opened();
    double count = (double)run->threads.items[0].readings;
    cr_assert_geq(count, cpu / 0.05 - 1);
    cr_assert_leq(count, (double)run->duration_ns / 50e6 + 2);
    recording_close(run);
}

/* With few descriptors, the kernel's file is opened for each reading. */
Test(intervals, have_each_threads_reading_and_writing_and_none_of_the_agents)
{
    for (int limit = 32; limit <= 1024; limit *= 32) {
        run_ok("rm -rf rec; ulimit -n %d; SECT_QUIET=1 SECT_OUTPUT=rec LD_PRELOAD=$AGENT "
               "$PROGRAMS/truth/transfers",
               limit);
        outcome sums = run_ok("sect timeline rec --by thread --interval 1h --csv -m read_bytes "
                              "-m write_bytes -m read_calls -m write_calls | "
                              "awk -F , 'NR > 1 { printf \"%%.0f \", $NF }'");
        cr_assert_str_eq(sums.out, "60000 4200 60 120 40000 2800 40 80 50000 3500 50 100 ");
    }
}

Test(intervals, have_what_is_sent_and_received_which_the_kernel_leaves_out)
{
    run_ok("SECT_QUIET=1 SECT_OUTPUT=rec LD_PRELOAD=$AGENT $PROGRAMS/truth/socket_transfers");
    outcome sums = run_ok("sect timeline rec --by thread --interval 1h --csv -m read_bytes "
                          "-m write_bytes -m read_calls -m write_calls | "
                          "awk -F , 'NR > 1 { printf \"%%.0f \", $NF }'");
    cr_assert_str_eq(sums.out, "1111 1111 7 4 ");
}
