/* The pmu meter's arithmetic, with pipes in place of the processor's counters. */
#include "synth/meters/counters.h"

#include <criterion/criterion.h>
#include <unistd.h>

static void add_counter(thread_counters *counters, metric_id id, uint64_t count)
{
    const uint64_t values[] = {count, 1000,
                               1000}; /* It ran for all the time that it was enabled. */
    int ends[2];
    cr_assert(pipe(ends) == 0 && write(ends[1], values, sizeof values) == sizeof values);
    close(ends[1]);
    unsigned index = counters->plan.count++;
    counters->plan.events[index].counter = (uint8_t)index;
    counters->descriptors[index] = ends[0];
    counters->counted[index] = id;
}

Test(pmu_meter, takes_the_fetches_out_of_level_2s_misses)
{
    thread_counters counters = {0};
    add_counter(&counters, METRIC_COUNT, 2000000); /* The first counts instructions. */
    add_counter(&counters, METRIC_L2D, 9000);
    add_counter(&counters, METRIC_L2I, 1000);
    reading taken = thread_counters_take(&counters);
    metric_values ratios = reading_ratios(&taken);
    cr_assert_float_eq(ratios.of[METRIC_L2D], 4, 1e-9);
    cr_assert_float_eq(ratios.of[METRIC_L2I], 0.5, 1e-9);
    thread_counters_close(&counters);
}
