#include "format/codec.h"

#include <criterion/criterion.h>
#include <string.h>

#include "support/random.h"

/* The examples are those of the DWARF standard. */
Test(codec, numbers_are_leb128)
{
    uint8_t bytes[16], *end = bytes;
    end = encode_number(end, 127);
    end = encode_number(end, 128);
    end = encode_number(end, 12857);
    cr_assert_eq(end - bytes, 5);
    cr_assert_arr_eq(bytes, "\x7f\x80\x01\xb9\x64", 5);
    cr_assert_eq(encode_number(bytes, UINT64_MAX) - bytes, MAX_NUMBER_BYTES);
}

Test(codec, numbers_of_every_width_come_back)
{
    uint64_t state = 1;
    for (unsigned i = 0; i < 1000; i++) {
        uint8_t bytes[MAX_NUMBER_BYTES];
        uint64_t value = random_next(&state) >> i % 64;
        decoder in = {.at = bytes, .end = encode_number(bytes, value)};
        cr_assert_eq(decode_number(&in), value);
        cr_assert(!in.failed && in.at == in.end);
        cr_assert_eq(zigzag(unzigzag(value)), value);
    }
}

Test(codec, zigzag_keeps_small_changes_small)
{
    cr_assert(zigzag(0) == 0 && zigzag(-1) == 1 && zigzag(1) == 2 && zigzag(-2) == 3);
    cr_assert_eq(zigzag(INT64_MIN), UINT64_MAX);
}

Test(codec, endless_number_fails)
{
    uint8_t bytes[32];
    memset(bytes, 0x80, sizeof bytes - 1);
    bytes[sizeof bytes - 1] = 1;
    decoder in = {.at = bytes, .end = bytes + sizeof bytes};
    cr_assert_eq(decode_number(&in), 0);
    cr_assert(in.failed);
}

Test(codec, fields_come_back_whole_and_fail_when_cut_anywhere)
{
    counter_set sent = {.present = 1U << 31 | 1 << 3 | 1, .scaled = 1U << 31}, received;
    sent.values[3] = 300;
    sent.values[31] = UINT64_MAX;
    uint8_t bytes[8 + MAX_COUNTER_SET_BYTES];
    const uint8_t *end = encode_counter_set(encode_string(bytes, "a\0b", 3), &sent);
    for (const uint8_t *cut = bytes; cut <= end; cut++) {
        decoder in = {.at = bytes, .end = cut};
        decoder string = decode_string(&in);
        decode_counter_set(&in, &received);
        cr_assert_eq(in.failed, cut < end);
        cr_assert(in.at <= cut && string.end <= cut);
        if (!in.failed) {
            cr_assert(string.end - string.at == 3 && !memcmp(string.at, "a\0b", 3));
            cr_assert_arr_eq(&received, &sent, sizeof sent);
        }
    }
}

Test(codec, checksum_is_fnv_1a)
{
    cr_assert_eq(checksum_add(CHECKSUM_START, "a", 1), 0xe40c292c);
    cr_assert_eq(checksum_add(checksum_add(CHECKSUM_START, "foo", 3), "bar", 3), 0xbf9cf968);
}
