#include <criterion/criterion.h>

#include "format/recording.h"

Test(duration_bucket, buckets_tile_the_durations)
{
    cr_assert_eq(duration_bucket_start(0), 0);
    for (unsigned bucket = 1; bucket < DURATION_BUCKETS; bucket++) {
        uint64_t start = duration_bucket_start(bucket);
        cr_assert_eq(duration_bucket(start), bucket);
        cr_assert_eq(duration_bucket(start - 1), bucket - 1);
    }
    cr_assert_eq(duration_bucket(UINT64_MAX), DURATION_BUCKETS - 1);
}

Test(duration_bucket, none_is_wider_than_a_sixteenth_of_its_start)
{
    for (unsigned bucket = 0; bucket + 1 < DURATION_BUCKETS; bucket++) {
        uint64_t start = duration_bucket_start(bucket);
        uint64_t width = duration_bucket_start(bucket + 1) - start;
        cr_assert(width == 1 || width * 16 <= start, "bucket %u", bucket);
    }
    cr_assert_float_eq((double)duration_bucket_start(DURATION_BUCKETS - 1), 4.2e9, 0.05e9);
}
