#include "synth/comparison.h"

#include <math.h>

agreement comparison_of(const load_model both[2], metric_id id)
{
    size_t count = both[0].slices.count;
    double *first = memory_allocate(2 * count, sizeof *first), *second = first + count;
    double length = 0, sums[2] = {0}, errors = 0;
    for (size_t i = 0; i < count; i++) {
        first[i] = both[0].slices.items[i].targets.of[id];
        second[i] = both[1].slices.items[i].targets.of[id];
        if (isnan(first[i]) || isnan(second[i]))
            continue;
        double weight = slice_length(&both[0].slices.items[i]);
        length += weight;
        sums[0] += weight * first[i];
        sums[1] += weight * second[i];
        errors += weight * fabs(second[i] - first[i]);
    }
    agreement result = {correlation_of(first, second, count),
                        {sums[0] / length, sums[1] / length},
                        metric_mean_error(errors, sums[0])};
    free(first);
    return result;
}
