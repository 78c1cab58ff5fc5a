/* What a recording's hot paths cost, and how their slowest occurrences differ from the others. */
#pragma once

#include "analysis/paths/sampled/sampled_sequence.h"

/* The `costs` of a part, or of one of its steps. All are sums. */
enum {
    SAMPLED_COST,
    SAMPLED_CPU_COST,
    SAMPLED_PERIODS_NS, /* The median time from one occurrence to the next, times... */
    SAMPLED_PERIOD_COUNT,
    /* The slowest occurrences and the others, or zeros if there are too few to tell apart. Those of
     * a whole event loop are nanoseconds of work, whatever the cost. Its poll has none. */
    SAMPLED_SLOW_COST,
    SAMPLED_SLOW_COUNT,
    SAMPLED_TYPICAL_COST,
    SAMPLED_TYPICAL_COUNT,
};

void sampled_costs_measure(sampled_sequence *sampled, path_list *hot);

/* Adds to `sum` the weight and costs of one step of a part that has been measured. */
void sampled_costs_add_step(const sampled_sequence *sampled, const sequence *run,
                            const path_part *part, uint32_t step, path_part *sum);
