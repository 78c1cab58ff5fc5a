#include "base/string_pool.h"

#include <criterion/criterion.h>
#include <stdio.h>

#include "base/hash.h"

Test(string_pool, equal_strings_share_one_lasting_copy)
{
    enum { STRINGS = 3000 };
    static const char *copies[STRINGS];
    string_pool pool = {0};
    for (int i = 0; i < 2 * STRINGS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%.0d", i % STRINGS); /* The first is empty. */
        const char *copy = string_pool_intern(&pool, name);
        cr_assert_str_eq(copy, name);
        if (i < STRINGS)
            copies[i] = copy;
        else
            cr_assert_eq(copy, copies[i - STRINGS]);
    }
    cr_assert_eq(pool.strings.count, STRINGS);
    string_pool_free(&pool);
}

Test(string_pool, strings_with_one_hash_stay_apart)
{
    string_pool pool = {0};
    string_pool_intern(&pool, "first");
    /* Forges a collision: the hash of "second" now leads to "first". */
    map_intern(&pool.by_hash, 0, hash_bytes("second", 6), 0);
    const char *second = string_pool_intern(&pool, "second");
    cr_assert_str_eq(second, "second");
    cr_assert_eq(string_pool_intern(&pool, "second"), second);
    string_pool_free(&pool);
}
