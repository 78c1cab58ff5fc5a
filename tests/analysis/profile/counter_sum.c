#include "analysis/profile/counter_sum.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const char *names[] = {"cycles", "instructions", "ll-misses", "ll-accesses", "l1d-misses"};
static recording run = {.counter_names = {.items = names, .count = 5}};

static unsigned ratio(const char *key)
{
    unsigned index = 0;
    while (strcmp(counter_ratios[index].key, key) != 0)
        cr_assert_lt(++index, COUNTER_RATIOS);
    return index;
}

static counter_set set_of(uint32_t present, uint32_t scaled, const uint64_t values[5])
{
    counter_set set = {present << COUNTER_HARDWARE, scaled << COUNTER_HARDWARE, {0}};
    memcpy(&set.values[COUNTER_HARDWARE], values, 5 * sizeof *values);
    return set;
}

Test(counter_sum, a_ratio_takes_only_the_readings_that_have_both_its_events)
{
    arena memory = {0};
    counter_sum *sum = NULL;
    counter_layout layout = counter_layout_of(&run);
    counter_set whole = set_of(0x0f, 0x0c, (uint64_t[]){1000, 2000, 10, 40, 0});
    counter_set part = set_of(0x03, 0, (uint64_t[]){3000, 4000, 0, 0, 0});
    counter_sum_add(&sum, &whole, &layout, &memory);
    counter_sum_add(&sum, &part, &layout, &memory);

    cr_assert_eq(counter_sum_ratio(sum, ratio("ipc")), 1.5);
    cr_assert_eq(counter_sum_ratio(sum, ratio("ll_miss_ratio")), 0.25);
    cr_assert_eq(counter_sum_ratio(sum, ratio("ll_mpki")), 5);
    cr_assert(isnan(counter_sum_ratio(sum, ratio("d1_mpki"))));
    cr_assert_eq(sum->scaled_ratios, 1U << ratio("ll_miss_ratio") | 1U << ratio("ll_mpki"));
    arena_free(&memory);
}

Test(counter_sum, text_has_misses_per_instruction_only_where_accesses_were_not_counted)
{
    counter_layout layout = counter_layout_of(&run);
    cr_assert(counter_layout_prefers(&layout, ratio("ll_miss_ratio")));
    cr_assert_not(counter_layout_prefers(&layout, ratio("ll_mpki")));
    cr_assert(counter_layout_prefers(&layout, ratio("d1_mpki")));
    cr_assert_not(counter_layout_prefers(&layout, ratio("i1_mpki")));
}
