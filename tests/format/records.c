#include "format/records.h"

#include <criterion/criterion.h>

#define CURSOR(...)                                                                                \
    static const uint8_t bytes[] = {__VA_ARGS__};                                                  \
    record_cursor at = {.rest = {bytes, bytes + sizeof bytes, false}}

#define OWNER(thread, time) RECORD_OWNER, 2, thread, time
#define SAMPLE(kind, elapsed, cost) kind, 7, elapsed, NODE_WHOLE, 0, 64, 0, 0, cost

static uint64_t next_cost(record_cursor *at)
{
    sample_record sample;
    cr_assert(records_next(at) && records_sample(at, &sample));
    return sample.cost;
}

Test(records, an_unknown_kind_is_skipped_and_its_time_is_kept)
{
    CURSOR(OWNER(3, 100), 200, 3, 20, 'x', 'y', RECORD_THREAD_NAME, 2, 1, 'a', RECORD_THREAD_END, 1,
           5);
    while (records_next(&at)) {
    }
    cr_assert_not(records_failed(&at));
    cr_assert_eq(at.kind, RECORD_THREAD_END);
    cr_assert_eq(at.thread, 3);
    cr_assert_eq(at.time_ns, 125);
}

Test(records, a_cost_of_zero_repeats_the_last_of_its_kind_and_owner)
{
    CURSOR(OWNER(0, 0), SAMPLE(RECORD_EVENT_SAMPLE, 1, 9), SAMPLE(RECORD_KERNEL_SAMPLE, 1, 4),
           SAMPLE(RECORD_EVENT_SAMPLE, 1, 0), OWNER(1, 0), SAMPLE(RECORD_EVENT_SAMPLE, 1, 0));
    cr_assert(records_next(&at));
    cr_assert_eq(next_cost(&at), 9);
    cr_assert_eq(next_cost(&at), 4);
    cr_assert_eq(next_cost(&at), 9);
    cr_assert(records_next(&at));
    cr_assert_eq(next_cost(&at), 0);
}

Test(records, a_record_longer_than_its_chunk_fails)
{
    CURSOR(OWNER(0, 0), RECORD_MEMORY, 9, 1, 1);
    cr_assert(records_next(&at));
    cr_assert_not(records_next(&at));
    cr_assert(records_failed(&at));
}

Test(records, a_record_without_an_owner_fails)
{
    CURSOR(RECORD_THREAD_END, 1, 5);
    cr_assert_not(records_next(&at));
    cr_assert(records_failed(&at));
}
