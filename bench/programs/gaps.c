/* gaps SECONDS FREQUENCY: spins on the clock at the end of a 32-frame stack, where each
 * interruption shows as a gap. Prints the median gap of a sampler of that frequency, and the share
 * of the time that all gaps took. */
#include <execinfo.h>

#include "durations.h"
#include "workload.h"

enum { FRAMES = 32, SHORTEST_GAP_NS = 1000 };

static durations gaps;
static uint64_t wanted_ns, spun_ns;

DISTINCT static void spin(void)
{
    void *frames[2 * FRAMES];
    CHECK(backtrace(frames, 2 * FRAMES) + 2 == FRAMES); /* The clock's two are not there yet. */
    for (uint64_t before = now_ns(); spun_ns < wanted_ns;) {
        uint64_t now = now_ns(), gap = now - before;
        if (gap >= SHORTEST_GAP_NS)
            durations_add(&gaps, gap);
        if (gap < LONGEST_DURATION_NS)
            spun_ns += gap;
        before = now;
    }
}

/* Each frame is a function of its own, so each needs its own rule. */
#define CALLS(name, next)                                                                          \
    DISTINCT static void name(void)                                                                \
    {                                                                                              \
        next();                                                                                    \
    }
#define FIVE_CALLS(name, next)                                                                     \
    CALLS(name##_4, next)                                                                          \
    CALLS(name##_3, name##_4)                                                                      \
    CALLS(name##_2, name##_3) CALLS(name##_1, name##_2) CALLS(name, name##_1)
FIVE_CALLS(fifth, spin)
FIVE_CALLS(fourth, fifth)
FIVE_CALLS(third, fourth)
FIVE_CALLS(second, third)
FIVE_CALLS(first, second)

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    double seconds = strtod(argv[1], NULL), samples = seconds * strtod(argv[2], NULL);
    wanted_ns = (uint64_t)(seconds * 1e9);
    first();
    /* The kernel's tick makes gaps too, and most of those are shorter than a sample's. */
    CHECK(gaps.count >= 0.8 * samples);
    if (samples > 0)
        printf("median %.2f\n", durations_from_top(&gaps, (uint64_t)(samples / 2)));
    printf("lost %.6f\n", (double)gaps.sum_ns / (double)spun_ns);
}
