#include "perf/counter_reading.h"

#include <criterion/criterion.h>

static counter_reading reading(uint64_t value, uint64_t enabled_ns, uint64_t running_ns)
{
    counter_reading result = {0};
    counter_reading_add(&result, value, enabled_ns, running_ns);
    return result;
}

static void assert_count(counter_reading now, counter_reading before, count_quality quality,
                         uint64_t expected)
{
    uint64_t count = 0;
    cr_assert_eq(counter_reading_since(&now, &before, &count), quality);
    if (quality != COUNT_ABSENT)
        cr_assert_eq(count, expected, "%llu", (unsigned long long)count);
}

Test(counter_reading, each_count_is_scaled_by_its_own_span_alone)
{
    counter_reading first = reading(500, 1000, 250), second = reading(800, 2000, 1250);
    assert_count(first, (counter_reading){0}, COUNT_SCALED, 2000);
    assert_count(second, first, COUNT_EXACT, 300);
    assert_count(reading(1799, 3000, 2249), second, COUNT_SCALED, 1000);
}

Test(counter_reading, scaling_does_not_overflow)
{
    assert_count(reading(1ULL << 50, 1ULL << 45, 1ULL << 44), (counter_reading){0}, COUNT_SCALED,
                 1ULL << 51);
}

Test(counter_reading, a_counter_that_hardly_ran_is_absent)
{
    counter_reading before = reading(500, 1000, 500);
    assert_count(reading(500, 2000, 500), before, COUNT_ABSENT, 0);
    assert_count(reading(510, 2000, 510), before, COUNT_ABSENT, 0);
    assert_count(before, before, COUNT_ABSENT, 0);
}

Test(counter_reading, the_parts_of_a_hybrid_add_up_unscaled)
{
    counter_reading both = reading(9000, 1000000, 300000);
    counter_reading_add(&both, 7000, 1002000, 700000);
    assert_count(both, (counter_reading){0}, COUNT_EXACT, 16000);

    counter_reading shared = reading(9000, 1000000, 300000);
    counter_reading_add(&shared, 2000, 1000000, 200000);
    assert_count(shared, (counter_reading){0}, COUNT_SCALED, 22000);
}

Test(counter_reading, a_span_of_unknown_length_is_exact_or_absent)
{
    counter_reading untimed = {100, .parts = 1, .is_untimed = true};
    assert_count(untimed, reading(40, 1000, 1000), COUNT_EXACT, 60);
    assert_count(reading(400, 5000, 5000), untimed, COUNT_EXACT, 300);
    assert_count(reading(400, 5000, 4900), untimed, COUNT_ABSENT, 0);
}

static struct perf_event_mmap_page page = {
    .index = 3, .offset = 1000, .cap_user_rdpmc = true, .pmc_width = 48};
static unsigned interruptions, register_reads;

/* A counter runs up from minus its period, and its register is not sign-extended. */
static bool read_register(uint32_t number, uint64_t *value)
{
    cr_assert_eq(number, 2);
    register_reads++;
    *value = (1ULL << 48) - 10;
    if (interruptions) {
        interruptions--;
        page.lock += 2;
        *value = 5;
    }
    return true;
}

Test(counter_reading, a_register_is_sign_extended_and_read_again_after_an_interruption)
{
    counter_reading result;
    interruptions = 1;
    cr_assert(counter_reading_from_page(&page, read_register, &result));
    cr_assert_eq(result.value, 990);
    interruptions = 100;
    cr_assert_not(counter_reading_from_page(&page, read_register, &result));
}

Test(counter_reading, a_register_is_left_alone_unless_the_page_allows_it)
{
    counter_reading result;
    struct perf_event_mmap_page forbidden = page, waiting = page, shared = page;
    forbidden.cap_user_rdpmc = false;
    waiting.index = 0;
    shared.time_enabled = 1;
    cr_assert_not(counter_reading_from_page(&forbidden, read_register, &result));
    cr_assert_not(counter_reading_from_page(&waiting, read_register, &result));
    cr_assert_not(counter_reading_from_page(&shared, read_register, &result));
    cr_assert_eq(register_reads, 0);
}
