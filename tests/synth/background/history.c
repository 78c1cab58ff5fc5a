#include "synth/background/history.h"

#include <math.h>

#include "support/command.h"

static history seen;
static load_model model;

static void release(void)
{
    array_free(&seen.points);
    model_free(&model);
}

static void add_point(double seconds, double cpu, double instructions, double misses)
{
    history_point point = {seconds, instructions, metrics_absent()};
    point.totals.of[METRIC_CPU] = cpu;
    point.totals.of[METRIC_SYSTEM] = 0;
    point.totals.of[METRIC_IPC] = cpu * 1e9;
    point.totals.of[METRIC_D1] = misses;
    array_push(&seen.points, point);
}

/* Half a core for a second at 2 instructions a cycle, and then a second's rest. */
static void set_up(void)
{
    add_point(0, 0, 0, 0);
    add_point(1, 0.5, 1e9, 2e7);
    add_point(2, 0.5, 1e9, 2e7);
    const double lengths[] = {0.5, 1, 0.5, 10};
    for (size_t i = 0; i < 4; i++) {
        model_slice *slice = array_push(&model.slices, model_empty_slice());
        slice->seconds = lengths[i];
        slice->targets.of[METRIC_CPU] = 1;
        slice->targets.of[METRIC_IPC] = 4;
    }
}

TestSuite(background_history, .init = set_up, .fini = release);

static void assert_cores(const double expected[4])
{
    history_fill(&seen, &model);
    for (size_t i = 0; i < 4; i++)
        cr_assert_float_eq(model.slices.items[i].background.of[METRIC_CPU], expected[i], 1e-9);
}

Test(background_history, a_command_goes_on_at_its_mean_unless_it_ended)
{
    assert_cores((double[]){0.5, 0.25, 0, 0.25});
    seen.has_ended = true;
    assert_cores((double[]){0.5, 0.25, 0, 0});
}

Test(background_history, ratios_come_with_their_share_of_instructions)
{
    history_fill(&seen, &model);
    const model_slice *busy = &model.slices.items[0], *idle = &model.slices.items[2];
    cr_assert_float_eq(busy->background.of[METRIC_IPC], 2, 1e-9);
    cr_assert_float_eq(busy->background.of[METRIC_D1], 20, 1e-9);
    cr_assert_float_eq(busy->background_share, 0.25, 1e-9);
    cr_assert(isnan(busy->background.of[METRIC_LL]));
    cr_assert(isnan(idle->background.of[METRIC_D1]) && idle->background_share == 0);
}

Test(background_history, exceeding_a_target_is_told)
{
    failure warning;
    history_fill(&seen, &model);
    model.slices.items[0].targets.of[METRIC_D1] = 6;
    cr_assert(history_fits_targets(&model, &warning), "%s", warning.text);
    model.slices.items[0].targets.of[METRIC_D1] = 4;
    model.slices.items[3].targets.of[METRIC_CPU] = 0.1;
    cr_assert_not(history_fits_targets(&model, &warning));
    assert_contains(warning.text, "(cpu, d1_mpki) in 2 of 4 slices");
}
