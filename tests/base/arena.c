#include "base/arena.h"

#include <criterion/criterion.h>
#include <stdalign.h>
#include <string.h>

#include "support/random.h"

static bool is_filled_with(const uint8_t *bytes, size_t size, uint8_t value)
{
    while (size && bytes[size - 1] == value)
        size--;
    return size == 0;
}

Test(arena, blocks_are_zeroed_aligned_and_apart)
{
    enum { BLOCKS = 200 };
    uint8_t *blocks[BLOCKS];
    size_t sizes[BLOCKS];
    arena memory = {0};
    uint64_t state = 1;
    for (int i = 0; i < BLOCKS; i++) {
        sizes[i] = random_below(&state, 1 << i % 19);
        blocks[i] = arena_allocate(&memory, sizes[i], 1);
        cr_assert_eq((uintptr_t)blocks[i] % alignof(max_align_t), 0);
        cr_assert(is_filled_with(blocks[i], sizes[i], 0));
        memset(blocks[i], i + 1, sizes[i]);
    }
    for (int i = 0; i < BLOCKS; i++)
        cr_assert(is_filled_with(blocks[i], sizes[i], i + 1));
    arena_free(&memory);
}

Test(arena, strings_are_whole_at_any_length)
{
    arena memory = {0};
    cr_assert_str_eq(arena_copy(&memory, "abcdef", 3), "abc");
    cr_assert_str_eq(arena_format(&memory, "%s+%#x", "app", 16), "app+0x10");
    arena_free(&memory);
    cr_assert_eq(strlen(arena_format(&memory, "%100000d", 1)), 100000);
    arena_free(&memory);
}
