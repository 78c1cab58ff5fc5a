#include "format/header.h"

#include <criterion/criterion.h>
#include <string.h>

static process_header example(void)
{
    process_header header = {.version = RECORDING_VERSION};
    checked_set(&header.cpu_ns, 1234567890);
    checked_set(&header.peak_rss_bytes, UINT64_C(1) << 60);
    /* A later word that has turned to zeros counts as absent, and 0 is one bit from that. */
    checked_set(&header.keep_ns, 1);
    checked_set(&header.newest_part, 1);
    checked_set(&header.is_paused, 1);
    header_seal(&header);
    return header;
}

Test(header, checksum_covers_the_version_and_what_never_changes)
{
    process_header header = example();
    checked_set(&header.chunks, 1);
    checked_set(&header.children_cpu_ns, 1);
    cr_assert_eq(header_checksum(&header), header.checksum);
    header.version = 1;
    cr_assert_neq(header_checksum(&header), header.checksum);
    header = example();
    header.flags = 1;
    cr_assert_neq(header_checksum(&header), header.checksum);
    header = example();
    header.command[sizeof header.command - 1] = 'x';
    cr_assert_neq(header_checksum(&header), header.checksum);
}

Test(header, any_flipped_bit_of_the_changing_part_is_noticed)
{
    process_header header = example();
    cr_assert(header_recover(&header));
    for (size_t bit = offsetof(process_header, chunks) * 8; bit < sizeof header * 8; bit++) {
        header = example();
        ((uint8_t *)&header)[bit / 8] ^= 1 << bit % 8;
        cr_assert_not(header_recover(&header), "bit %zu", bit);
        bool is_hit = bit / 64 == offsetof(process_header, cpu_ns) / 8;
        cr_assert_eq(checked_get(&header.cpu_ns), is_hit ? 0 : 1234567890);
    }
}

Test(header, a_zeroed_word_is_noticed)
{
    process_header header = example();
    header.lost.bits = 0;
    cr_assert_not(header_recover(&header));
}

Test(header, words_are_exact_for_52_bits_and_then_drop_12)
{
    checked_word word = {0};
    cr_assert_eq(checked_get(&word), 0);
    checked_set(&word, (UINT64_C(1) << 52) - 1);
    cr_assert_eq(checked_get(&word), (UINT64_C(1) << 52) - 1);
    checked_add(&word, 4097);
    cr_assert_eq(checked_get(&word), (UINT64_C(1) << 52) + 4096);
    checked_set(&word, UINT64_MAX);
    cr_assert_eq(checked_get(&word), UINT64_MAX - 4095);
}

Test(header, words_are_raised_and_gain_bits)
{
    checked_word word = {0};
    checked_raise(&word, 4);
    checked_raise(&word, 3);
    cr_assert_eq(checked_or(&word, 1), 4);
    cr_assert_eq(checked_or(&word, 1), 5);
}

Test(header, version_1_keeps_every_field)
{
    struct {
        uint32_t narrow[4];
        uint64_t wide[8];
    } old = {{1, 2, 3, 4}, {5, 6, 7, 8, 9, 10, 11, 12}};
    process_header header = {.version = 1};
    memcpy((char *)&header + offsetof(process_header, chunks), &old, sizeof old);
    cr_assert(header_recover(&header));
    const checked_word *words[] = {
        &header.chunks,  &header.notes,       &header.ending,         &header.event_error,
        &header.lost,    &header.paused_cost, &header.updated_ns,     &header.cpu_ns,
        &header.user_ns, &header.system_ns,   &header.peak_rss_bytes, &header.children_cpu_ns};
    for (size_t i = 0; i < 12; i++)
        cr_assert_eq(checked_get(words[i]), i + 1);
}
