#include "base/units.h"

#include <criterion/criterion.h>
#include <inttypes.h>

#include "base/macros.h"

typedef bool parser(const char *string, uint64_t *value);

static void assert_reads(parser *parse, const char *string, uint64_t expected)
{
    uint64_t value = ~expected;
    cr_assert(parse(string, &value), "'%s' was refused", string);
    cr_assert_eq(value, expected, "'%s' gave %" PRIu64, string, value);
}

static void assert_rejects(parser *parse, const char *string)
{
    uint64_t value = 42;
    cr_assert_not(parse(string, &value), "'%s' gave %" PRIu64, string, value);
    cr_assert_eq(value, 42);
}

Test(units, durations_come_in_nanoseconds)
{
    assert_reads(units_parse_duration, "7ns", 7);
    assert_reads(units_parse_duration, "250us", 250000);
    assert_reads(units_parse_duration, "250µs", 250000);
    assert_reads(units_parse_duration, "10 MS", 10000000);
    assert_reads(units_parse_duration, ".5s", 500000000);
    assert_reads(units_parse_duration, "2", 2000000000);
    assert_reads(units_parse_duration, "1.5m", 90000000000);
    assert_reads(units_parse_duration, "24h", 86400000000000);
}

Test(units, sizes_are_binary_and_counts_decimal)
{
    assert_reads(units_parse_size, "32K", 32768);
    assert_reads(units_parse_size, "8MiB", 8388608);
    assert_reads(units_parse_size, "0.5g", 536870912);
    assert_reads(units_parse_count, "32K", 32000);
    assert_reads(units_parse_count, "2.5M", 2500000);
    assert_reads(units_parse_count, "010", 10);
}

Test(units, what_is_not_a_number_is_refused)
{
    const char *strings[] = {"", ".", "k", "-1", "+1", "1e3", "0x10", "1..2", "1,5", "1x", "nan"};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        assert_rejects(units_parse_duration, strings[i]);
        assert_rejects(units_parse_size, strings[i]);
        assert_rejects(units_parse_count, strings[i]);
    }
}

Test(units, nothing_is_rounded_or_wrapped)
{
    assert_reads(units_parse_count, "9223372036854775807", INT64_MAX);
    assert_rejects(units_parse_count, "9223372036854775808");
    assert_rejects(units_parse_count, "18446744073709551617");
    assert_rejects(units_parse_size, "17179869184G");
    assert_rejects(units_parse_count, "1.5");
    assert_rejects(units_parse_duration, "0.5ns");
}

Test(units, switches_take_words_in_any_case)
{
    assert_reads(units_parse_switch, "1", 1);
    assert_reads(units_parse_switch, "Yes", 1);
    assert_reads(units_parse_switch, "OFF", 0);
    assert_reads(units_parse_switch, "false", 0);
    assert_rejects(units_parse_switch, "2");
    assert_rejects(units_parse_switch, "");
}

Test(units, percentages_are_parts_of_one)
{
    double share;
    cr_assert(units_parse_percentage("0.5%", &share) && share == 0.005);
    cr_assert(units_parse_percentage("200", &share) && share == 2);
    cr_assert_not(units_parse_percentage("-5%", &share));
    cr_assert_not(units_parse_percentage("nan", &share));
}
