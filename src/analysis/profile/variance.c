/* Estimates the sampling variance of each row's cost. Samples come at regular times and not at
 * random, so the error arises where a row's code starts and stops running. The estimate is half the
 * sum of the squared differences between neighbouring samples. That is about one sample for code
 * that runs unbroken, and the binomial variance where rows alternate quickly. */
#include "analysis/profile/builder.h"

/* A sample that the filter drops has no row and no cost. */
typedef struct {
    profile_row *row;
    double cost;
} row_sample;

static void add_step(profile *result, row_sample from, row_sample to)
{
    double step = to.cost - from.cost;
    result->variance += step * step / 2;
    if (from.row)
        from.row->variance += from.row == to.row ? step * step / 2 : from.cost * from.cost / 2;
    if (to.row && to.row != from.row)
        to.row->variance += to.cost * to.cost / 2;
}

/* Allocations are sampled at random, each apart from the others. */
static void add_independent_variances(profile *result)
{
    array_each(row, &result->rows)
        row->variance = row->self.squares;
    result->variance = result->total.squares;
}

void builder_add_variances(builder *build, sample_row_finder *row_of, const void *context)
{
    if (cost_has_stream(build->chosen.cost, STREAM_HEAP)) {
        add_independent_variances(build->result);
        return;
    }
    const selection *chosen = &build->chosen;
    profile *result = build->result;
    array_each(thread, &build->run->threads) {
        if (!chosen->threads[thread - build->run->threads.items])
            continue;
        row_sample last = {0};
        cost_each_sample(sample, build->chosen.cost, thread, 0) {
            row_sample next = {0};
            if (selection_takes(chosen, sample))
                next = (row_sample){&result->rows.items[row_of(sample, context)], sample->cost};
            add_step(result, last, next);
            last = next;
        }
        add_step(result, last, (row_sample){0});
    }
    /* The total time of whole threads is the kernel's count. */
    if (!chosen->by_time && !chosen->by_code && !chosen->filter.phase)
        result->variance = 0;
}
