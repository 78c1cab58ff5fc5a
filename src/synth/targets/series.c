#include "synth/targets/series.h"

#include <math.h>

#include "synth/model/cores.h"

void series_free(metric_series *self)
{
    model_free(&self->steps);
    array_free(&self->marks);
}

double series_length(const load_model *steps)
{
    double length = 0;
    array_each(step, &steps->slices)
        length +=
            !step->has_core || step->core == steps->slices.items->core ? slice_length(step) : 0;
    return length;
}

positions series_even_ends(double whole, double length)
{
    positions ends = {0};
    for (size_t count = 1; ((double)count + 0.5) * length <= whole; count++)
        array_push(&ends, (double)count * length);
    array_push(&ends, whole);
    return ends;
}

typedef struct {
    metric_values sums, weights;
} means;

static double or_else(double value, double otherwise)
{
    return isnan(value) ? otherwise : value;
}

/* A rate is a mean over time, `ipc` over cycles, and the other ratios over instructions. */
static void add_to_means(means *self, const model_slice *step, const metric_values *values,
                         double length)
{
    double user =
        or_else(values->of[METRIC_CPU], step->threads) - or_else(values->of[METRIC_SYSTEM], 0);
    double ipc = fmax(or_else(values->of[METRIC_IPC], 1), 1e-3);
    double instructions = step->instructions ? length : length * fmax(user, 1e-9) * ipc;
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        double weight = id == METRIC_IPC      ? instructions / ipc
                        : metric_is_ratio(id) ? instructions
                                              : length;
        if (!isnan(values->of[id])) {
            self->sums.of[id] += weight * values->of[id];
            self->weights.of[id] += weight;
        }
    }
}

static metric_values means_of(const means *self)
{
    metric_values result;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        result.of[id] = self->weights.of[id] > 0 ? self->sums.of[id] / self->weights.of[id] : NAN;
    return result;
}

/* The position reached in the series while it is cut into slices. */
typedef struct {
    const model_slice *step, *end;
    double step_start, position;
} cursor;

static model_slice cut_until(cursor *at, double end, bool is_timed)
{
    means targets = {0}, background = {0};
    double length = end - at->position, threads = 0, background_share = 0, withheld = 0;
    for (; at->step < at->end; at->step++) {
        double step_end = at->step_start + slice_length(at->step);
        double overlap = fmin(step_end, end) - fmax(at->step_start, at->position);
        if (overlap > length * 1e-9) {
            add_to_means(&targets, at->step, &at->step->targets, overlap);
            add_to_means(&background, at->step, &at->step->background, overlap);
            threads += at->step->threads * overlap / length;
            background_share += at->step->background_share * overlap / length;
            withheld += at->step->withheld * overlap / length;
        }
        if (step_end > end)
            break;
        at->step_start = step_end;
    }
    model_slice slice = {
        .seconds = is_timed ? length : 0,
        .instructions = is_timed ? 0 : (uint64_t)(round(end) - round(at->position)),
        .targets = means_of(&targets),
        .background = means_of(&background),
        .background_share = fmin(background_share, 1),
    };
    double *cpu = &slice.targets.of[METRIC_CPU], *system = &slice.targets.of[METRIC_SYSTEM];
    double busy = or_else(*cpu, *system);
    slice.threads = (unsigned)fmax(fmax(ceil(threads - 0.25), ceil(busy - 0.05)), 1);
    busy = fmin(busy, slice.threads);
    *cpu = *cpu > busy ? busy : *cpu;
    *system = *system > busy ? busy : *system;
    slice.withheld = fmin(withheld, or_else(*cpu, 0));
    at->position = end;
    return slice;
}

static load_model cut_at(const load_model *steps, const void *context)
{
    const positions *ends = context;
    load_model cut = {steps->source, steps->meter, .caches = steps->caches};
    cursor at = {steps->slices.items, .end = steps->slices.items + steps->slices.count};
    array_each(end, ends)
        array_push(&cut.slices, cut_until(&at, *end, model_is_timed(steps)));
    return cut;
}

load_model series_cut(const load_model *steps, const positions *ends)
{
    return cores_map(steps, cut_at, ends);
}

void series_join_cores(load_model *steps)
{
    unsigned count = cores_count(steps);
    if (!count)
        return;
    model_slice *slices = steps->slices.items;
    steps->slices.count /= count;
    for (size_t i = 0; i < steps->slices.count; i++) {
        means all = {0};
        for (size_t core = i * count; core < (i + 1) * count; core++)
            add_to_means(&all, &slices[core], &slices[core].targets, 1);
        model_slice joined = model_empty_slice();
        joined.seconds = slices[i * count].seconds;
        joined.threads = count;
        joined.targets = means_of(&all);
        for (metric_id id = 0; !metric_is_ratio(id); id++)
            joined.targets.of[id] *= all.weights.of[id];
        slices[i] = joined;
    }
}
