#include "synth/background/history.h"

#include <math.h>

#include "base/text.h"

static history_point between(const history_point *from, const history_point *to, double seconds)
{
    double part = (seconds - from->seconds) / (to->seconds - from->seconds);
    history_point point = {.seconds = seconds,
                           .instructions =
                               from->instructions + part * (to->instructions - from->instructions)};
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        point.totals.of[id] =
            from->totals.of[id] + part * (to->totals.of[id] - from->totals.of[id]);
    return point;
}

/* `next` is where to look from, since the times only rise. */
static history_point point_at(const history *seen, size_t *next, double seconds)
{
    const history_point *points = seen->points.items;
    size_t count = seen->points.count;
    while (*next < count && points[*next].seconds < seconds)
        ++*next;
    if (*next < count)
        return between(&points[*next - 1], &points[*next], seconds);
    return seen->has_ended || count == 1 ? points[count - 1]
                                         : between(points, &points[count - 1], seconds);
}

/* Targets hold no count of instructions, but at one clock rate that follows from time and IPC. */
static double share_of_instructions(const model_slice *slice)
{
    const double *whole = slice->targets.of, *part = slice->background.of;
    double cores = isnan(whole[METRIC_CPU]) ? slice->threads : whole[METRIC_CPU];
    double pace = part[METRIC_IPC] / whole[METRIC_IPC];
    double share = (part[METRIC_CPU] - part[METRIC_SYSTEM]) * (isnan(pace) ? 1 : pace) /
                   (cores - fmax(whole[METRIC_SYSTEM], part[METRIC_SYSTEM]));
    return share >= 0 ? fmin(share, 1) : 1;
}

static void fill_slice(model_slice *slice, const history_point *start, const history_point *end)
{
    double instructions = end->instructions - start->instructions, *part = slice->background.of;
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        double amount = end->totals.of[id] - start->totals.of[id];
        double value = !metric_is_ratio(id)  ? amount / slice->seconds
                       : !(instructions > 0) ? NAN
                       : id == METRIC_IPC    ? instructions / amount
                                             : amount / instructions * 1000;
        part[id] = isfinite(value) ? fmin(fmax(value, 0), metrics[id].largest) : NAN;
    }
    /* The kernel gives system time in coarser steps. */
    part[METRIC_SYSTEM] = fmin(part[METRIC_SYSTEM], part[METRIC_CPU]);
    slice->background_share = instructions > 0 ? share_of_instructions(slice) : 0;
}

void history_fill(const history *seen, load_model *model)
{
    history_point start = seen->points.items[0];
    size_t next = 1;
    double seconds = 0;
    array_each(slice, &model->slices) {
        history_point end = point_at(seen, &next, seconds += slice->seconds);
        fill_slice(slice, &start, &end);
        start = end;
    }
}

static bool exceeds(const model_slice *slice, metric_id id)
{
    double part = slice->background.of[id], whole = slice->targets.of[id];
    /* Weight by cycles, which add up where IPC does not. */
    if (id == METRIC_IPC) {
        part = 1 / part;
        whole = 1 / whole;
    }
    if (metric_is_ratio(id))
        part *= slice->background_share;
    return part > whole * 1.05 + metrics[id].negligible;
}

bool history_fits_targets(const load_model *model, failure *warning)
{
    char names[METRIC_COUNT * 24];
    text exceeded = TEXT_IN(names);
    metric_set set = 0;
    size_t slices = 0;
    array_each(slice, &model->slices) {
        metric_set here = 0;
        for (metric_id id = 0; id < METRIC_COUNT; id++)
            here |= (metric_set)exceeds(slice, id) << id;
        slices += here != 0;
        set |= here;
    }
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_in(set, id)) {
            text_add(&exceeded, exceeded.length ? ", " : "");
            text_add(&exceeded, metrics[id].name);
        }
    }
    return !set || fail(warning,
                        "the background command alone exceeds the targets (%s) in %zu of %zu "
                        "slices, and a load can only add: use a lighter command",
                        names, slices, model->slices.count);
}
