#include "analysis/timeline/companions.h"

#include <math.h>

#include "analysis/profile/counter_sum.h"
#include "analysis/timeline/quantities.h"
#include "base/macros.h"

/* These would fill the top ranks with pairs that tell nothing. */
static bool repeats_another(const quantity *which)
{
    return which->counter == COUNTER_USER_US ||
           (which->counter >= COUNTER_READ_CALLS && which->counter <= COUNTER_DISK_WRITE_BYTES);
}

const char **companions_usual_metrics(const recording *run, arena *memory, size_t *count)
{
    quantities known = quantities_of(run, memory);
    const char **metrics = arena_allocate(memory, known.count + COUNTER_RATIOS, sizeof *metrics);
    *count = 0;
    metrics[(*count)++] = "cpu/wall";
    array_each(which, &known)
        if (which->kind != KIND_DERIVED && !repeats_another(which))
            metrics[(*count)++] =
                arena_format(memory, "%s%s", expression_spelled(memory, which->name),
                             which->kind == KIND_LEVEL ? "" : "/wall");
    for (size_t i = 0; i < COUNTER_RATIOS; i++) {
        const counter_ratio *ratio = &counter_ratios[i];
        if (quantities_find(&known, ratio->numerator) != RECORDING_NONE &&
            quantities_find(&known, ratio->denominator) != RECORDING_NONE)
            metrics[(*count)++] =
                arena_format(memory, "%s/%s", expression_spelled(memory, ratio->numerator),
                             expression_spelled(memory, ratio->denominator));
    }
    array_free(&known);
    return metrics;
}

/* A very short slice has extreme rates, which would outweigh all the rest. */
static double value_at(const timeline *whole, const companion *side, size_t slice)
{
    size_t point = slice - side->lane->first_slice;
    timeline_span span = timeline_point_span(whole, side->lane, point);
    if (span.end_ns - span.start_ns < whole->interval_ns / 2)
        return NAN;
    return side->lane->points[side->metric - whole->metrics.items][point];
}

static correlation correlate(const timeline *whole, const companion sides[2])
{
    const timeline_lane *a = sides[0].lane, *b = sides[1].lane;
    size_t first = MAX(a->first_slice, b->first_slice);
    size_t end = MIN(a->first_slice + a->point_count, b->first_slice + b->point_count);
    size_t count = MAX(first, end) - first;
    double *values = memory_allocate(count, 2 * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = value_at(whole, &sides[0], first + i);
        values[count + i] = value_at(whole, &sides[1], first + i);
    }
    correlation result = correlation_of(values, values + count, count);
    free(values);
    return result;
}

static double strength(const correlation *result)
{
    return isnan(result->pearson) ? -1 : fabs(result->pearson) + fabs(result->spearman);
}

static int compare_pairs(const void *left, const void *right)
{
    const companion_pair *a = left, *b = right;
    int order = COMPARE(strength(&b->result), strength(&a->result));
    for (size_t i = 0; i < 2; i++)
        order = order ?: COMPARE(a->sides[i].lane, b->sides[i].lane)
                             ?: COMPARE(a->sides[i].metric, b->sides[i].metric);
    return order;
}

static void add_pair(companion_pairs *pairs, const timeline *whole, companion a, companion b)
{
    companion_pair pair = {.sides = {a, b}};
    pair.result = correlate(whole, pair.sides);
    array_push(pairs, pair);
}

bool companions_rank(companion_pairs *pairs, const timeline *whole, failure *why)
{
    *pairs = (companion_pairs){0};
    double lanes = (double)whole->lanes.count, metrics = (double)whole->metrics.count;
    double count = lanes * metrics * (lanes + metrics - 2) / 2;
    if (count * fmax((double)whole->slice_count, 100) > COMPANIONS_MAX_POINTS)
        return fail(why,
                    "%.0f pairs of %zu slices are too many to correlate: give fewer metrics, a "
                    "longer --interval, a filter, or --by all",
                    count, whole->slice_count);
    array_each(lane, &whole->lanes) {
        array_each(metric, &whole->metrics) {
            companion one = {lane, metric};
            for (const timeline_metric *other = whole->metrics.items; other < metric; other++)
                add_pair(pairs, whole, (companion){lane, other}, one);
            /* Lanes of the same process have the very same levels. */
            for (const timeline_lane *other = whole->lanes.items; other < lane; other++)
                if (!metric->is_level || other->process != lane->process)
                    add_pair(pairs, whole, (companion){other, metric}, one);
        }
    }
    array_sort(pairs, compare_pairs);
    return true;
}
