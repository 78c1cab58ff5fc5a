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

enum { BLOCK_COUNT = 40, MAX_PARTS = COUNT_OF(members) };

/* Blocks of many sizes lie back to back, with nothing between them to grow into. */
static void assert_bytes_stay_apart(const layout *shape)
{
    data_instance all[BLOCK_COUNT];
    for (uint32_t block = 0, address = 1 << 20; block < BLOCK_COUNT; address += all[block++].size)
        all[block] =
            (data_instance){address, record.size * (block % 9 ? block % 5 + 1 : 150), 0, block};
    heap_zones zones = heap_zones_new(all, BLOCK_COUNT);
    placement placed = placement_new(&caches, &zones, shape, 1);
    map taken = {0};
    for (uint32_t block = 0, bytes = 0; block < BLOCK_COUNT; block++) {
        uint64_t starts[MAX_PARTS];
        placement_add(&placed, shape, &all[block], starts);
        for (uint64_t offset = 0; offset < all[block].size; offset++) {
            layout_run run = layout_run_at(shape, offset);
            if (!is_in_field(offset))
                continue;
            layout_run quick = layout_run_in(shape, offset, offset / record.size);
            uint64_t moved = starts[run.part] + run.offset;
            if (run.is_padding || quick.part != run.part || quick.offset != run.offset ||
                map_intern(&taken, 0, moved, bytes) != bytes ||
                (moved - all[block].address >= all[block].size && moved < 1ULL << 48))
                cr_assert_fail("byte %zu of block %u is lost, or overlaps", (size_t)offset, block);
            bytes++;
        }
    }
    map_free(&taken);
    placement_free(&placed);
    heap_zones_free(&zones);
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
    heap_zones zones = heap_zones_new(NULL, 0);
    placement placed = placement_new(&caches, &zones, &shape, 1);
    uint64_t start;
    placement_add(&placed, &shape, &(data_instance){123456, .size = 8192}, &start);
    uint64_t distance = start - 123456;
    cr_assert(distance && distance % 4096 == 0 && distance % (13 << 10) == 0);
    placement_free(&placed);
    heap_zones_free(&zones);
    layout_free(&shape);
}

/* Two blocks grow from 48 bytes of glibc's heap to 64, and another's block lies between them. */
Test(placement, what_lies_between_small_blocks_moves_with_them)
{
    layout shape = {&blocks, .changes[CHANGE_PAD] = &(layout_change){CHANGE_PAD, .bytes = 16}};
    failure why;
    cr_assert(layout_build(&shape, &why));
    enum { FIRST = 1 << 20, OTHER = FIRST + 48, SECOND = OTHER + 112 };
    const data_instance all[] = {{FIRST, 32, 0, 0}, {SECOND, 32, 0, 1}};
    heap_zones zones = heap_zones_new(all, 2);
    placement placed = placement_new(&caches, &zones, &shape, 1);
    uint64_t first, second;
    placement_add(&placed, &shape, &all[0], &first);
    placement_add(&placed, &shape, &all[1], &second);
    cr_assert_eq(second - first, 64 + 112);
    cr_assert_eq(FIRST + placed.shifts[heap_zone_of(&zones, FIRST - 8)], first);
    cr_assert_eq(OTHER + placed.shifts[heap_zone_of(&zones, OTHER)], first + 64);
    cr_assert_eq(placed.shifts[heap_zone_of(&zones, FIRST + (1 << 20))], 0);
    placement_free(&placed);
    heap_zones_free(&zones);
    layout_free(&shape);
}
