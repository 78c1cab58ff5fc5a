#include "synth/reshape.h"

#include <math.h>

#include "base/macros.h"
#include "synth/model/cores.h"
#include "synth/playing.h"
#include "synth/targets/series.h"

/* The limits of a model file: see model/quantity.h. */
static const double MOST_STEPS = 0x1p53, MOST_SECONDS = 1e9;

static double seconds_awake(const model_slice *slice)
{
    return slice->threads * fmax(slice->seconds - slice->sleep, 0);
}

static load_model evened(const load_model *model, const void *unused)
{
    (void)unused;
    double length = series_length(model), awake = 0, memory = 0;
    load_model even = series_cut(model, &(positions){&length, .count = 1});
    model_slice *whole = even.slices.items;
    array_each(slice, &model->slices) {
        memory += slice_length(slice) * (double)slice->memory;
        awake += seconds_awake(slice);
        for (int id = 0; id < GENERATOR_COUNT; id++)
            whole->steps[id] = MIN(whole->steps[id] + slice->steps[id], (uint64_t)MOST_STEPS);
        for (int id = 0; id < TRAFFIC_COUNT; id++)
            whole->traffic.of[id] = fmin(whole->traffic.of[id] + slice->traffic.of[id], MOST_STEPS);
    }
    whole->memory = (uint64_t)(memory / length);
    whole->sleep = fmax(whole->seconds - awake / whole->threads, 0);
    return even;
}

void reshape_static(load_model *model)
{
    load_model even = cores_map(model, evened, NULL);
    model_free(model);
    *model = even;
}

static bool resize_slice(model_slice *slice, double speed, double scale)
{
    double awake = seconds_awake(slice) * scale / speed, work = scale / speed;
    /* Ratios alone keep every thread busy, and that too is to be scaled. */
    if (slice->seconds > 0 && scale != 1 && playing_cpu(slice, &slice->targets) > 0)
        slice->targets.of[METRIC_CPU] = playing_cpu(slice, &slice->targets);
    slice->seconds /= speed;
    slice->withheld *= scale;
    for (metric_id id = 0; id < METRIC_IPC; id++) {
        slice->targets.of[id] *= scale;
        slice->background.of[id] *= scale;
    }
    double busy = slice->targets.of[METRIC_CPU];
    if (isnan(busy))
        busy = slice->seconds > 0 ? awake / slice->seconds : 0;
    double threads = slice->has_core ? 1 : fmax(slice->threads, ceil(busy - 0.05));
    double most = fmax((double)slice->instructions, (double)slice->memory * speed) * work;
    for (int id = 0; id < GENERATOR_COUNT; id++)
        most = fmax(most, (double)slice->steps[id] * work);
    for (int id = 0; id < TRAFFIC_COUNT; id++) {
        slice->traffic.of[id] = round(slice->traffic.of[id] * work);
        most = fmax(most, slice->traffic.of[id]);
    }
    if (threads > MAX_THREADS || most > MOST_STEPS || slice->seconds > MOST_SECONDS ||
        slice->targets.of[METRIC_RSS] > MOST_STEPS)
        return false;

    slice->sleep = fmax(slice->sleep / speed + awake / scale / slice->threads - awake / threads, 0);
    slice->threads = (unsigned)threads;
    slice->memory = (uint64_t)((double)slice->memory * scale);
    slice->instructions = (uint64_t)ceil((double)slice->instructions * work);
    for (int id = 0; id < GENERATOR_COUNT; id++)
        slice->steps[id] = (uint64_t)round((double)slice->steps[id] * work);
    return true;
}

bool reshape_resize(load_model *model, double speed, double scale, failure *why)
{
    if (speed == 1 && scale == 1)
        return true;
    array_each(slice, &model->slices) {
        if (!resize_slice(slice, speed, scale))
            return fail(why,
                        "a slice would need more than %d threads, or more work or memory than "
                        "can be counted: use a smaller --scale or a higher --speed",
                        MAX_THREADS);
    }
    return true;
}
