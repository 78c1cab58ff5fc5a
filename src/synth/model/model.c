#include "synth/model/model.h"

model_slice model_empty_slice(void)
{
    return (model_slice){.threads = 1, .targets = metrics_absent(), .background = metrics_absent()};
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
