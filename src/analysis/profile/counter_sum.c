#include "analysis/profile/counter_sum.h"

#include <strings.h>

const counter_ratio counter_ratios[COUNTER_RATIOS] = {
    {"ipc", "IPC", "instructions", "cycles", false},
    {"l1d_miss_ratio", "L1D miss", "l1d-misses", "l1d-accesses", true},
    {"l1i_miss_ratio", "L1I miss", "l1i-misses", "l1i-accesses", true},
    {"ll_miss_ratio", "LL miss", "ll-misses", "ll-accesses", true},
    {"branch_miss_ratio", "Branch miss", "branch-misses", "branches", true},
};

static int position_of(const recording *run, const char *event)
{
    for (size_t i = 0; i < run->counter_names.count; i++)
        if (strcasecmp(run->counter_names.items[i], event) == 0)
            return (int)i;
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
        if (above < 0 || below < 0 || !(present >> above & present >> below & 1))
            continue;
        (*sum)->numerators[i] += (double)values[above];
        (*sum)->denominators[i] += (double)values[below];
        (*sum)->scaled_ratios |= ((scaled >> above | scaled >> below) & 1) << i;
    }
}
