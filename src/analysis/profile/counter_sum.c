#include "analysis/profile/counter_sum.h"

#include <math.h>
#include <strings.h>

const counter_ratio counter_ratios[COUNTER_RATIOS] = {
    {"ipc", "IPC", "instructions", "cycles", RATIO_PLAIN},
    {"l1d_miss_ratio", "L1D miss", "l1d-misses", "l1d-accesses", RATIO_SHARE},
    {"d1_mpki", "L1D MPKI", "l1d-misses", "instructions", RATIO_PER_THOUSAND},
    {"l1i_miss_ratio", "L1I miss", "l1i-misses", "l1i-accesses", RATIO_SHARE},
    {"i1_mpki", "L1I MPKI", "l1i-misses", "instructions", RATIO_PER_THOUSAND},
    {"l2_miss_ratio", "L2 miss", "l2-misses", "l2-accesses", RATIO_SHARE},
    {"l2_mpki", "L2 MPKI", "l2-misses", "instructions", RATIO_PER_THOUSAND},
    {"ll_miss_ratio", "LL miss", "ll-misses", "ll-accesses", RATIO_SHARE},
    {"ll_mpki", "LL MPKI", "ll-misses", "instructions", RATIO_PER_THOUSAND},
    {"branch_miss_ratio", "Branch miss", "branch-misses", "branches", RATIO_SHARE},
    {"branch_mpki", "Branch MPKI", "branch-misses", "instructions", RATIO_PER_THOUSAND},
};

static int position_of(const recording *run, const char *event)
{
    for (size_t i = 0; i < run->counter_names.count; i++)
        if (strcasecmp(run->counter_names.items[i], event) == 0)
            return run->dead_counters >> (COUNTER_HARDWARE + i) & 1 ? -1 : (int)i;
    return -1;
}

counter_layout counter_layout_of(const recording *run)
{
    counter_layout layout;
    for (unsigned i = 0; i < COUNTER_RATIOS; i++) {
        layout.numerators[i] = position_of(run, counter_ratios[i].numerator);
        layout.denominators[i] = position_of(run, counter_ratios[i].denominator);
    }
    return layout;
}

bool counter_layout_has(const counter_layout *layout, unsigned ratio)
{
    return layout->numerators[ratio] >= 0 && layout->denominators[ratio] >= 0;
}

bool counter_layout_prefers(const counter_layout *layout, unsigned ratio)
{
    for (unsigned i = 0; i < ratio; i++)
        if (layout->numerators[i] == layout->numerators[ratio] && counter_layout_has(layout, i))
            return false;
    return counter_layout_has(layout, ratio);
}

double counter_sum_ratio(const counter_sum *sum, unsigned ratio)
{
    double per = counter_ratios[ratio].form == RATIO_PER_THOUSAND ? 1000 : 1;
    return sum->denominators[ratio] > 0 ? per * sum->numerators[ratio] / sum->denominators[ratio]
                                        : NAN;
}

void counter_sum_add(counter_sum **sum, const counter_set *set, const counter_layout *layout,
                     arena *memory)
{
    const uint64_t *values = &set->values[COUNTER_HARDWARE];
    uint32_t present = set->present >> COUNTER_HARDWARE, scaled = set->scaled >> COUNTER_HARDWARE;
    if (!present)
        return;
    if (!*sum)
        *sum = arena_allocate(memory, 1, sizeof **sum);
    (*sum)->present |= present;
    (*sum)->scaled |= scaled;
    for (uint32_t left = present; left; left &= left - 1)
        (*sum)->values[__builtin_ctz(left)] += (double)values[__builtin_ctz(left)];

    for (unsigned i = 0; i < COUNTER_RATIOS; i++) {
        int above = layout->numerators[i], below = layout->denominators[i];
        if (!counter_layout_has(layout, i) || !(present >> above & present >> below & 1))
            continue;
        (*sum)->numerators[i] += (double)values[above];
        (*sum)->denominators[i] += (double)values[below];
        (*sum)->scaled_ratios |= ((scaled >> above | scaled >> below) & 1) << i;
    }
}
