#include <criterion/criterion.h>

#include "analysis/memory/layout/placement.h"
#include "base/macros.h"
#include "base/map.h"

static const data_type scalar = {TYPE_SCALAR, .size = 1};

/* A hole, a union, bit-fields and padding at the end. */
static const data_member members[] = {
    {"tag", &scalar, 0, 1, 1, 0},      {"whole", &scalar, 8, 8, 8, 0},
    {"half", &scalar, 8, 4, 4, 0},     {"low", &scalar, 16, 1, 4, 8},
    {"high", &scalar, 17, 1, 4, 3},    {"id", &scalar, 20, 4, 4, 0},
    {"letters", &scalar, 24, 3, 1, 0},
};
static const data_type record = {TYPE_RECORD, .size = 32, .alignment = 8, .members = members,
                                 .member_count = COUNT_OF(members)};
static const data_type array = {TYPE_ARRAY, .element = &record};
static const variables_variable blocks = {
    .scope = SCOPE_HEAP, .name = "b", .type = &array, .size = 1 << 20};
static const cache_setup caches = {.d1 = {48 << 10, 12, 64}, .ll = {11 * 13 << 10, 11, 64}};

static bool is_in_field(uint64_t offset)
{
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (offset % record.size - members[i].offset < members[i].size)
            return true;
    return false;
}

/* Blocks of many sizes lie back to back, with nothing between them to grow into. */
static void assert_bytes_stay_apart(const layout *shape)
{
    spare_addresses spare = placement_spare_addresses(&caches);
    placement placed = {.shape = shape};
    map taken = {0};
    uint64_t address = 1 << 20;
    for (uint32_t block = 0, bytes = 0; block < 40; block++) {
        uint64_t size = record.size * (block % 9 ? block % 5 + 1 : 150);
        placement_add(&placed, &spare, address, size);
        for (uint64_t offset = 0; offset < size; offset++) {
            layout_run run = layout_run_at(shape, offset);
            if (!is_in_field(offset))
                continue;
            uint64_t moved = placement_starts(&placed, block)[run.part] + run.offset;
            if (run.is_padding || map_intern(&taken, 0, moved, bytes) != bytes ||
                (moved - address >= size && moved < 1ULL << 48))
                cr_assert_fail("byte %zu of block %u is lost, or overlaps", (size_t)offset, block);
            bytes++;
        }
        address += size;
    }
    map_free(&taken);
    array_free(&placed.starts);
}

Test(placement, no_byte_overlaps_another_under_any_mix_of_changes)
{
    static const char *const typed[CHANGE_KINDS] = {
        [CHANGE_MOVE] = "b=24",
        [CHANGE_STAGGER] = "b=64",
        [CHANGE_PAD] = "b=8",
        [CHANGE_PAD_ROWS] = "b=32:96",
        [CHANGE_REORDER] = "b=letters,half,high",
        [CHANGE_SPLIT] = "b=id,tag/low",
    };
    arena memory = {0};
    layout_change changes[CHANGE_KINDS];
    failure why;
    for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        cr_assert(change_parse(kind, typed[kind], &memory, &changes[kind], &why));
    for (unsigned mix = 0; mix < 1U << CHANGE_KINDS; mix++) {
        layout shape = {.variable = &blocks};
        for (change_kind kind = 0; kind < CHANGE_KINDS; kind++)
            shape.changes[kind] = mix >> kind & 1 ? &changes[kind] : NULL;
        bool is_possible = !shape.changes[CHANGE_REORDER] || !shape.changes[CHANGE_SPLIT];
        cr_assert_eq(layout_build(&shape, &why), is_possible);
        if (is_possible)
            assert_bytes_stay_apart(&shape);
        layout_free(&shape);
    }
    arena_free(&memory);
}

Test(placement, a_block_that_grows_starts_in_the_same_sets)
{
    layout shape = {&blocks, .changes[CHANGE_PAD] = &(layout_change){CHANGE_PAD, .bytes = 8}};
    failure why;
    cr_assert(layout_build(&shape, &why));
    spare_addresses spare = placement_spare_addresses(&caches);
    placement placed = {.shape = &shape};
    placement_add(&placed, &spare, 123456, 8192);
    uint64_t distance = *placement_starts(&placed, 0) - 123456;
    cr_assert(distance && distance % 4096 == 0 && distance % (13 << 10) == 0);
    array_free(&placed.starts);
    layout_free(&shape);
}
