#include "base/map.h"

#include <criterion/criterion.h>
#include <string.h>

#include "support/random.h"

Test(map, empty_map_has_nothing_and_zero_is_a_key_and_a_value)
{
    map table = {0};
    cr_assert_eq(map_get(&table, 0, 0), MAP_ABSENT);
    cr_assert_eq(map_intern(&table, 0, 0, 0), 0);
    cr_assert_eq(map_get(&table, 0, 0), 0);
    map_free(&table);
    cr_assert_eq(map_get(&table, 0, 0), MAP_ABSENT);
}

Test(map, agrees_with_an_array_as_it_grows)
{
    enum { GROUPS = 4, KEYS = 1000 };
    static uint32_t truth[GROUPS][KEYS];
    memset(truth, 0xff, sizeof truth);
    map table = {0};
    uint32_t count = 0;
    uint64_t state = 1;
    for (int i = 0; i < 10000; i++) {
        uint32_t group = random_below(&state, GROUPS);
        uint64_t key = random_below(&state, KEYS);
        cr_assert_eq(map_get(&table, group, key << 40), truth[group][key]);
        if (truth[group][key] == MAP_ABSENT)
            truth[group][key] = count++;
        cr_assert_eq(map_intern(&table, group, key << 40, table.count), truth[group][key]);
    }
    cr_assert_eq(table.count, count);
    map_free(&table);
}
