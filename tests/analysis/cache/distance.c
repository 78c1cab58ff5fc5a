#include "analysis/cache/distance.h"

#include <criterion/criterion.h>
#include <string.h>

#include "support/random.h"

/* Long enough for the meter to pack its positions several times. */
enum { LINES = 500, TOUCHES = 300000 };

Test(distance, equals_the_depth_in_a_plain_stack)
{
    distance_meter *meter = distance_meter_new();
    uint64_t stack[LINES], count = 0, seed = 7;
    for (unsigned touch = 0; touch < TOUCHES; touch++) {
        uint64_t line =
            random_below(&seed, 1 + random_below(&seed, 1 + touch / (TOUCHES / LINES))) * 37;
        uint64_t depth = 0;
        while (depth < count && stack[depth] != line)
            depth++;
        if (distance_touch(meter, line) != (depth < count ? depth : DISTANCE_COLD))
            cr_assert_fail("touch %u has the wrong distance", touch);
        count += depth == count;
        memmove(stack + 1, stack, depth * sizeof *stack);
        stack[0] = line;
    }
    cr_assert_gt(count, LINES / 2);
    distance_meter_free(meter);
}
