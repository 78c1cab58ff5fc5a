#include "analysis/variables/address_map.h"

#include <criterion/criterion.h>

#include "support/random.h"

/* The latest range that covers an address's grain gives its value. */
Test(variables_address_map, agrees_with_a_list_of_ranges)
{
    enum { RANGE_COUNT = 400 };
    const uint64_t middle = 1ULL << 46;
    uint64_t starts[RANGE_COUNT], ends[RANGE_COUNT], seed = 1;
    address_map all = {0};
    for (uint32_t i = 0; i < RANGE_COUNT; i++) {
        uint64_t scale = 2ULL << random_below(&seed, 44 - i / 10);
        starts[i] = middle - scale + random_below(&seed, 2 * scale);
        ends[i] = starts[i] + 1 + random_below(&seed, scale);
        address_map_set(&all, starts[i], ends[i], i + 1);
    }
    for (uint32_t i = 0; i < 2 * RANGE_COUNT; i++)
        for (uint64_t offset = 0; offset < 24; offset++) {
            uint64_t address = (i % 2 ? starts : ends)[i / 2] - 12 + offset;
            uint32_t expected = RANGE_COUNT;
            while (expected && ((address | 7) < starts[expected - 1] ||
                                (address & ~7ULL) >= ends[expected - 1]))
                expected--;
            if (address_map_get(&all, address) != expected)
                cr_assert_fail("%u in place of %u", address_map_get(&all, address), expected);
        }
    address_map_set(&all, 0, UINT64_MAX, 0);
    cr_assert(all.nodes.count && all.spare_nodes.count == all.nodes.count);
    address_map_free(&all);
}
