#include "synth/background/measure.h"

#include <math.h>
#include <unistd.h>

#include "synth/background/command.h"
#include "synth/background/history.h"
#include "synth/meters/counters.h"
#include "synth/targets/series.h"

enum { LOOK_EVERY_US = 5000 };
/* The largest share of instructions credited to the background. The load keeps the rest, so that it
 * can still correct the ratios. */
static const double MOST_SHARE = 0.99;

static history_point first_point(metric_set counted)
{
    history_point point = {.totals = metrics_absent()};
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (id <= METRIC_RSS || metric_in(counted, id))
            point.totals.of[id] = 0;
    return point;
}

static void add_point(history *seen, thread_counters *counters)
{
    history_point point = seen->points.items[seen->points.count - 1];
    double seconds = background_seconds(), *totals = point.totals.of;
    if (seconds <= point.seconds)
        return;
    load_usage used = background_usage();
    totals[METRIC_CPU] = used.cpu;
    totals[METRIC_SYSTEM] = used.system;
    totals[METRIC_FAULTS] = used.faults;
    totals[METRIC_RSS] += used.memory * (seconds - point.seconds);
    reading taken = thread_counters_take(counters);
    for (metric_id id = METRIC_IPC; id < METRIC_COUNT; id++)
        totals[id] += fmax(taken.counts.of[id], 0);
    point.instructions += taken.instructions;
    point.seconds = seconds;
    array_push(&seen->points, point);
}

static void watch(history *seen, thread_counters *counters, double seconds, stage_progress progress)
{
    failure ignored;
    for (double watched = 0; watched < seconds && !seen->has_ended && background_check(&ignored);) {
        stage_progress_report(progress, watched / seconds);
        usleep(LOOK_EVERY_US);
        seen->has_ended = background_has_ended();
        watched = background_seconds();
        add_point(seen, counters);
    }
}

bool background_measure(load_model *model, const char *command, stage_progress progress,
                        failure *warning, failure *why)
{
    *warning = (failure){0};
    thread_counters counters = {0};
    failure cause;
    metric_set wanted = model_metrics(model) & metrics_with_events();
    if (wanted && !thread_counters_open_for_programs(&counters, wanted, &cause))
        fail(warning,
             "ipc and the miss ratios are fitted to the load without the background "
             "command (%s)",
             cause.text);
    history seen = {0};
    array_push(&seen.points, first_point(counters.metrics));
    bool is_measured = background_start_shell(command, true, why);
    if (is_measured) {
        watch(&seen, &counters, fmin(series_length(model), MEASURE_MOST_SECONDS), progress);
        is_measured = background_stop(why);
    }
    if (is_measured)
        history_fill(&seen, model);
    thread_counters_close(&counters);
    array_free(&seen.points);
    return is_measured;
}

void background_spread(load_model *model, const load_model *steps, failure *warning)
{
    *warning = (failure){0};
    double share = series_length(steps) / series_length(model), end = 0;
    if (share > 1)
        fail(warning,
             "the background command alone runs %.3g times the load's instructions: use a shorter "
             "command",
             share);
    positions ends = {0};
    array_each(slice, &model->slices)
        array_push(&ends, end += slice_length(slice) * share);
    load_model cut = series_cut(steps, &ends);
    for (size_t i = 0; i < cut.slices.count; i++) {
        model->slices.items[i].background = cut.slices.items[i].targets;
        model->slices.items[i].background_share = fmin(share, MOST_SHARE);
    }
    model_free(&cut);
    array_free(&ends);
}

bool background_is_in(const load_model *model)
{
    array_each(slice, &model->slices)
        if (metrics_present(&slice->background) || slice->background_share > 0)
            return true;
    return false;
}
