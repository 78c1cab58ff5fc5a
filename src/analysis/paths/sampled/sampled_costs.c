#include "analysis/paths/sampled/sampled_costs.h"

#include <math.h>

#include "base/order.h"

static_assert((int)SAMPLED_TYPICAL_COUNT < (int)PATH_COSTS, "they fit a path's costs");

/* With fewer occurrences, none is typical. */
enum { LEAST_COMPARED = 5 };

typedef struct {
    double cost;
    uint32_t position;
    path_part *part;
} occurrence;

static int compare_costs(const void *left, const void *right)
{
    const occurrence *a = left, *b = right;
    return COMPARE(b->cost, a->cost) ?: COMPARE(a->position, b->position);
}

static double cost_of_occurrence(const sampled_span *first, uint32_t length)
{
    double cost = 0;
    for (uint32_t step = 0; step < length; step++)
        cost += first[step].cost;
    return cost;
}

static void find_slowest(sampled_span *spans, const path *listed)
{
    ARRAY(occurrence) all = {0};
    for (path_part *part = listed->parts; part < listed->parts + listed->part_count; part++)
        for (const uint32_t *at = part->positions; at < part->positions + part->count; at++)
            array_push(&all,
                       (occurrence){cost_of_occurrence(&spans[*at], listed->length), *at, part});
    array_sort(&all, compare_costs);
    size_t slow_count = (size_t)ceil(SLOWEST_SHARE * (double)all.count);
    for (size_t i = 0; all.count >= LEAST_COMPARED && i < all.count; i++) {
        double *costs = all.items[i].part->costs;
        costs[i < slow_count ? SAMPLED_SLOW_COST : SAMPLED_TYPICAL_COST] += all.items[i].cost;
        costs[i < slow_count ? SAMPLED_SLOW_COUNT : SAMPLED_TYPICAL_COUNT]++;
        sampled_span *first = &spans[all.items[i].position];
        for (uint32_t step = 0; i < slow_count && step < listed->length; step++)
            first[step].slow_cost = first[step].cost;
    }
    array_free(&all);
}

static void measure_period(const sampled_span *spans, path_part *part)
{
    ARRAY(uint64_t) periods = {0};
    for (uint32_t i = 1; i < part->count; i++)
        array_push(&periods,
                   spans[part->positions[i]].start_ns - spans[part->positions[i - 1]].start_ns);
    array_sort(&periods, order_uint64);
    if (periods.count) {
        uint64_t median = periods.items[periods.count / 2];
        part->costs[SAMPLED_PERIODS_NS] = (double)median * (double)periods.count;
        part->costs[SAMPLED_PERIOD_COUNT] = (double)periods.count;
    }
    array_free(&periods);
}

static void measure_loop(const event_loop *loop, double *costs)
{
    double turns = (double)loop->turns;
    costs[SAMPLED_PERIODS_NS] = loop->period_ns * turns;
    costs[SAMPLED_PERIOD_COUNT] = turns;
    if (loop->slow_turns >= turns)
        return;
    costs[SAMPLED_SLOW_COST] = loop->slow_work_ns;
    costs[SAMPLED_SLOW_COUNT] = loop->slow_turns;
    costs[SAMPLED_TYPICAL_COST] = loop->typical_work_ns;
    costs[SAMPLED_TYPICAL_COUNT] = turns - loop->slow_turns;
}

static void measure_part(const sampled_sequence *sampled, uint32_t length, path_part *part)
{
    for (uint32_t i = 0; i < part->count; i++) {
        const sampled_span *first = &sampled->spans.items[part->positions[i]];
        for (uint32_t step = 0; step < length; step++) {
            part->costs[SAMPLED_COST] += first[step].cost;
            part->costs[SAMPLED_CPU_COST] += first[step].cpu_cost;
        }
    }
    const event_loop *loop = &sampled->loops.items[part->thread];
    if (loop->turns)
        measure_loop(loop, part->costs);
    else
        measure_period(sampled->spans.items, part);
}

void sampled_costs_measure(sampled_sequence *sampled, path_list *hot)
{
    array_each(listed, &hot->paths) {
        for (uint32_t i = 0; i < listed->part_count; i++)
            measure_part(sampled, listed->length, &listed->parts[i]);
        if (!sampled->loops.items[listed->parts->thread].turns)
            find_slowest(sampled->spans.items, listed);
    }
}

void sampled_costs_add_step(const sampled_sequence *sampled, const sequence *run,
                            const path_part *part, uint32_t step, path_part *sum)
{
    bool is_poll = run->threads.items[part->thread].turns &&
                   run->symbols.items[run->elements.items[*part->positions + step]].is_poll;
    bool is_compared =
        !is_poll && part->costs[SAMPLED_SLOW_COUNT] + part->costs[SAMPLED_TYPICAL_COUNT] > 0;
    for (uint32_t i = 0; i < part->count; i++) {
        const sampled_span *span = &sampled->spans.items[part->positions[i] + step];
        sum->weight += sequence_weight(run, part->positions[i] + step, 1);
        sum->costs[SAMPLED_COST] += span->cost;
        sum->costs[SAMPLED_CPU_COST] += span->cpu_cost;
        sum->costs[SAMPLED_SLOW_COST] += is_compared ? span->slow_cost : 0;
        sum->costs[SAMPLED_TYPICAL_COST] += is_compared ? span->cost - span->slow_cost : 0;
    }
    sum->costs[SAMPLED_SLOW_COUNT] += is_compared ? part->costs[SAMPLED_SLOW_COUNT] : 0;
    sum->costs[SAMPLED_TYPICAL_COUNT] += is_compared ? part->costs[SAMPLED_TYPICAL_COUNT] : 0;
}
