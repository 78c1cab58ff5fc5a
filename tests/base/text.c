#include "base/text.h"

#include <criterion/criterion.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/random.h"

static const char *printable(const char *string)
{
    static char buffer[128];
    text out = TEXT_IN(buffer);
    text_add_printable(&out, string);
    return buffer;
}

Test(text, what_does_not_fit_is_left_out_and_flagged)
{
    char buffer[5];
    text out = TEXT_IN(buffer);
    text_add(&out, "abcd");
    cr_assert_not(out.overflowed);
    text_add_decimal(&out, 7, 0);
    cr_assert(out.overflowed);
    cr_assert_str_eq(buffer, "abcd");
    cr_assert_eq(out.length, 4);
}

Test(text, numbers_agree_with_printf)
{
    uint64_t state = 1;
    for (unsigned i = 0; i < 1000; i++) {
        uint64_t value = i ? random_next(&state) >> i % 64 : UINT64_MAX;
        char ours[96], theirs[96];
        text out = TEXT_IN(ours);
        text_add_decimal(&out, value, 12);
        text_add_hex(&out, value);
        text_add_fixed(&out, value, 3, 10);
        snprintf(theirs, sizeof theirs, "%12" PRIu64 "%" PRIx64 "%6" PRIu64 ".%03" PRIu64, value,
                 value, value / 1000, value % 1000);
        cr_assert_str_eq(ours, theirs);
    }
}

Test(text, names_cannot_act_on_a_terminal)
{
    cr_assert_str_eq(printable("naïve 関数 <a>"), "naïve 関数 <a>");
    cr_assert_str_eq(printable("\033[2J\r\n\177"), "\\x1b[2J\\x0d\\x0a\\x7f");
    cr_assert_str_eq(printable("\xc2\x9b"), "\\xc2\\x9b");
    const char right_to_left_override[] = {'\xe2', '\x80', '\xae', 0};
    cr_assert_str_eq(printable(right_to_left_override), "\\xe2\\x80\\xae");
    cr_assert_str_eq(printable("\xff-\xe2\x82"), "\\xff-\\xe2\\x82");
}

Test(text, utf8_decoding_agrees_with_iconv)
{
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    uint64_t state = 2;
    for (unsigned i = 0; i < 100000; i++) {
        char bytes[5] = {(char)(0x70 + random_below(&state, 0x90))};
        for (int at = 1; at < 4; at++)
            bytes[at] = (char)(0x78 + random_below(&state, 0x50));

        uint32_t ours, theirs = 0;
        char *in = bytes, *out = (char *)&theirs;
        size_t in_left = 4, out_left = sizeof theirs;
        iconv(converter, &in, &in_left, &out, &out_left);
        size_t expected = theirs > 0x10ffff ? 0 : 4 - in_left;
        size_t length = text_decode_utf8(bytes, &ours);
        if (length != expected || (length && ours != theirs))
            cr_assert_fail("%s gave %zu bytes, not %zu", printable(bytes), length, expected);
    }
    iconv_close(converter);
}

Test(text, base_name_follows_the_last_slash)
{
    cr_assert_str_eq(text_base_name("/usr/lib/libc.so"), "libc.so");
    cr_assert_str_eq(text_base_name("app"), "app");
    cr_assert_str_empty(text_base_name("folder/"));
}
