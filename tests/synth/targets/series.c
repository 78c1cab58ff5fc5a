#include <math.h>

#include "support/random.h"
#include "support/truth.h"
#include "synth/reshape.h"
#include "synth/targets/phases.h"

static model_slice *add_step(load_model *steps, double seconds, double cpu)
{
    model_slice *step = array_push(&steps->slices, model_empty_slice());
    step->seconds = seconds;
    step->targets.of[METRIC_CPU] = cpu;
    return step;
}

/* At one cycle a second: 2 instructions with 20 misses, and then 0.5 with none. */
Test(metric_series, rates_are_means_over_time_and_ratios_over_instructions)
{
    load_model steps = {0};
    model_slice *step = add_step(&steps, 1, 1);
    step->targets.of[METRIC_IPC] = 2;
    step->targets.of[METRIC_D1] = 10;
    step = add_step(&steps, 4, 0.25);
    step->targets.of[METRIC_IPC] = 1;
    step->targets.of[METRIC_D1] = 0;
    positions ends = series_even_ends(5, 3);
    load_model cut = series_cut(&steps, &ends);
    cr_assert_eq(cut.slices.count, 2);
    const double *first = cut.slices.items[0].targets.of;
    assert_near(first[METRIC_CPU], 1.5 / 3, 1e-12, "cpu");
    assert_near(first[METRIC_IPC], 2.5 / 1.5, 1e-12, "ipc");
    assert_near(first[METRIC_D1], 20 / 2.5, 1e-12, "d1");
    cr_assert(isnan(first[METRIC_FAULTS]));
    assert_near(cut.slices.items[1].seconds, 2, 1e-12, "the last length");
    model_free(&steps);
    model_free(&cut);
    array_free(&ends);
}

static positions phases_of_noisy_levels(const double *levels, size_t count)
{
    metric_series run = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < 50 * count; i++)
        add_step(&run.steps, 0.02, levels[i / 50] + (double)random_below(&seed, 100) / 1000);
    positions ends = phases_ends(&run, 0.02);
    series_free(&run);
    return ends;
}

Test(metric_series, phases_are_found_where_the_metrics_change_and_not_in_noise)
{
    positions ends = phases_of_noisy_levels((double[]){0.2, 0.8, 0.2, 0.8, 0.8, 0.5}, 6);
    const double expected[] = {1, 2, 3, 5, 6};
    cr_assert_eq(ends.count, 5);
    for (size_t i = 0; i < ends.count; i++)
        assert_near(ends.items[i], expected[i], 0.021, "an end");
    array_free(&ends);
    ends = phases_of_noisy_levels((double[]){0.5, 0.5, 0.5, 0.5}, 4);
    cr_assert_eq(ends.count, 1);
    array_free(&ends);
}

Test(metric_series, reshaping_keeps_work_and_sleep_in_step_with_the_targets)
{
    load_model model = {0};
    failure why;
    for (int i = 1; i <= 2; i++) {
        model_slice *slice = add_step(&model, 1, 0.4 * i);
        slice->steps[DEPENDENT] = 400ULL * i;
        slice->sleep = 1 - 0.4 * i;
        slice->memory = 1000ULL * i;
    }
    reshape_static(&model);
    cr_assert(reshape_resize(&model, 4, 2.5, &why));
    const model_slice *whole = model.slices.items;
    cr_assert_eq(model.slices.count, 1);
    cr_assert_eq(whole->threads, 2);
    cr_assert_eq(whole->steps[DEPENDENT], 750);
    cr_assert_eq(whole->memory, 3750);
    assert_near(whole->seconds, 0.5, 1e-12, "seconds");
    assert_near(whole->targets.of[METRIC_CPU], 1.5, 1e-12, "cpu");
    assert_near(whole->sleep, 0.125, 1e-12, "sleep");
    cr_assert_not(reshape_resize(&model, 1, 1000, &why));
    model_free(&model);
}
