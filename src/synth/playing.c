#include "synth/playing.h"

#include <math.h>
#include <string.h>

#include "synth/meters/meter.h"

double playing_cpu(const model_slice *slice, const metric_values *targets)
{
    if (!isnan(targets->of[METRIC_CPU]))
        return targets->of[METRIC_CPU];
    return metrics_present(targets) & ~OS_METRICS ? slice->threads : 0;
}

static load_slice slice_to_play(const model_slice *slice, bool with_background)
{
    metric_values targets = with_background ? slice->targets : model_own_targets(slice);
    load_slice played = {
        .threads = slice->threads,
        .sleep = slice->sleep,
        .memory = slice->memory,
        .seconds = slice->seconds,
        .cpu = slice->seconds > 0 ? playing_cpu(slice, &targets) : 0,
        .system = fmax(targets.of[METRIC_SYSTEM], 0),
        .faults = fmax(targets.of[METRIC_FAULTS], 0),
        .rss = fmax(targets.of[METRIC_RSS], 0),
    };
    memcpy(played.steps, slice->steps, sizeof played.steps);
    return played;
}

load playing_load(const load_model *model, bool with_background, arena *memory)
{
    load_slice *slices = arena_allocate(memory, model->slices.count, sizeof *slices);
    for (size_t i = 0; i < model->slices.count; i++)
        slices[i] = slice_to_play(&model->slices.items[i], with_background);
    return (load){meter_caches(&model->caches), slices, model->slices.count};
}

bool playing_has_work(const load_model *model)
{
    bool has_work = false;
    array_each(slice, &model->slices) {
        has_work |= slice->sleep > 0 || slice->memory;
        for (int id = 0; id < GENERATOR_COUNT; id++)
            has_work |= slice->steps[id] > 0;
    }
    return has_work;
}
