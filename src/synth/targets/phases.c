#include "synth/targets/phases.h"

#include <math.h>

#include "base/macros.h"
#include "base/order.h"

/* The series is reduced to this many points first, since merging takes quadratic time. */
enum { MOST_POINTS = 500 };

/* A cut must explain this much of the metrics' squares, as parts of their means, over the run. */
static const double LEAST_GAIN = 0.001;

typedef struct {
    metric_values *sums; /* Of the scaled metrics, before each point and after the last. */
    double penalty;
    positions points, ends;
} segmenting;

static double gain_of_cut(const segmenting *self, size_t start, size_t cut, size_t end)
{
    double before = (double)(cut - start), after = (double)(end - cut), squares = 0;
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        squares += pow((self->sums[cut].of[id] - self->sums[start].of[id]) / before -
                           (self->sums[end].of[id] - self->sums[cut].of[id]) / after,
                       2);
    return squares * before * after / (before + after);
}

/* Merges the two most alike neighbours until all differ enough. Cutting from the top instead would
 * miss phases that alternate, whose halves have equal means. */
static void merge_alike(segmenting *self)
{
    size_t count = self->points.count, *bounds = memory_allocate(count + 1, sizeof *bounds);
    for (size_t i = 0; i <= count; i++)
        bounds[i] = i;
    for (; count > 1; count--) {
        size_t weakest = 0;
        double least = self->penalty;
        for (size_t i = 1; i < count; i++) {
            double gain = gain_of_cut(self, bounds[i - 1], bounds[i], bounds[i + 1]);
            weakest = gain < least ? i : weakest;
            least = fmin(gain, least);
        }
        if (!weakest)
            break;
        for (size_t i = weakest; i < count; i++)
            bounds[i] = bounds[i + 1];
    }
    for (size_t i = 1; i <= count; i++)
        array_push(&self->ends, self->points.items[bounds[i] - 1]);
    free(bounds);
}

/* From the differences between neighbours, leaving out the largest, which are the changes. */
static double noise_of(const segmenting *self)
{
    positions jumps = {0};
    for (size_t i = 1; i < self->points.count; i++)
        array_push(&jumps, gain_of_cut(self, i - 1, i, i + 1));
    array_sort(&jumps, order_double);
    double noise = jumps.count ? jumps.items[(jumps.count - 1) * 2 / 3] : 0;
    array_free(&jumps);
    return noise;
}

static positions ends_at_changes(const load_model *steps, double shortest)
{
    double whole = series_length(steps);
    segmenting self = {.points = series_even_ends(whole, fmax(shortest, whole / MOST_POINTS))};
    load_model fine = series_cut(steps, &self.points);
    series_join_cores(&fine);
    size_t count = fine.slices.count;
    self.sums = memory_allocate(count + 1, sizeof *self.sums);
    for (metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_is_detail(id))
            continue;
        for (size_t i = 0; i < count; i++)
            self.sums[i + 1].of[id] =
                self.sums[i].of[id] + fmax(fine.slices.items[i].targets.of[id], 0);
        double scale = fmax(self.sums[count].of[id] / (double)count, 50 * metrics[id].negligible);
        for (size_t i = 0; i <= count; i++)
            self.sums[i].of[id] /= scale;
    }
    self.penalty = fmax(LEAST_GAIN * (double)count, 3 * log((double)count) * noise_of(&self));
    merge_alike(&self);
    free(self.sums);
    model_free(&fine);
    array_free(&self.points);
    return self.ends;
}

positions phases_ends(const metric_series *run, double shortest)
{
    double whole = series_length(&run->steps), last = 0;
    positions ends = {0};
    shortest = fmax(shortest, whole / MODEL_MAX_SLICES * 2);
    array_each(mark, &run->marks)
        if (*mark - last >= shortest && whole - *mark >= shortest)
            array_push(&ends, last = *mark);
    if (!ends.count)
        return ends_at_changes(&run->steps, shortest);
    array_push(&ends, whole);
    return ends;
}
