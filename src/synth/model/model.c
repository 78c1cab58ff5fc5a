#include "synth/model/model.h"

#include <math.h>

model_slice model_empty_slice(void)
{
    return (model_slice){.threads = 1, .targets = metrics_absent(), .background = metrics_absent()};
}

metric_values model_own_targets(const model_slice *slice)
{
    metric_values own = slice->targets;
    double share = fmin(slice->background_share, 0.99);
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        double target = own.of[id], theirs = slice->background.of[id];
        if (isnan(target) || isnan(theirs))
            continue;
        if (id == METRIC_IPC) /* Weight by cycles, which add up where IPC does not. */
            own.of[id] = (1 - share) / fmax(1 / target - share / fmax(theirs, 1e-3), 0.01);
        else
            own.of[id] = fmax(
                metric_is_ratio(id) ? (target - share * theirs) / (1 - share) : target - theirs, 0);
    }
    if (own.of[METRIC_SYSTEM] > own.of[METRIC_CPU])
        own.of[METRIC_SYSTEM] = own.of[METRIC_CPU];
    return own;
}

metric_set model_metrics(const load_model *model)
{
    metric_set set = 0;
    array_each(slice, &model->slices)
        set |= metrics_present(&slice->targets);
    return set;
}

void model_free(load_model *model)
{
    array_free(&model->slices);
}
