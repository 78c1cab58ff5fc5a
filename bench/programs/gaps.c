/* gaps SECONDS FREQUENCY: spins on the clock at the end of a 32-frame stack, where each
 * interruption shows as a gap. Prints the median gap of a sampler of that frequency, and the share
 * of the time that all gaps took. Under sect, it also prints the share of those with a signal. */
#include <execinfo.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "durations.h"
#include "real_syscall.h"
#include "workload.h"

enum {
    FRAMES = 32,
    SHORTEST_GAP_NS = 1000,
    WARM_UP_NS = 100000000, /* By then sect has settled on a source. */
    WATCHED_BYTES = 256,    /* The kernel leaves less than this unused above a signal's frame. */
};

static durations gaps;
static uint64_t wanted_ns, spun_ns, signalled_ns;
static char *signal_stack_top;

static void find_signal_stack(void)
{
    stack_t stack;
    CHECK(real_syscall(SYS_sigaltstack, NULL, &stack) == 0);
    if (stack.ss_sp)
        signal_stack_top = (char *)stack.ss_sp + stack.ss_size - WATCHED_BYTES;
}

/* Whether a signal's frame has been written since the last call. */
static bool signal_came(void)
{
    static const char zeros[WATCHED_BYTES];
    if (!signal_stack_top || memcmp(signal_stack_top, zeros, WATCHED_BYTES) == 0)
        return false;
    memset(signal_stack_top, 0, WATCHED_BYTES);
    return true;
}

DISTINCT static void spin(void)
{
    void *frames[2 * FRAMES];
    CHECK(backtrace(frames, 2 * FRAMES) + 2 == FRAMES); /* The clock's two are not there yet. */
    for (uint64_t before = now_ns(); spun_ns < WARM_UP_NS + wanted_ns;) {
        uint64_t now = now_ns(), gap = now - before;
        bool has_signal = gap >= SHORTEST_GAP_NS && signal_came();
        before = now;
        if (gap >= LONGEST_DURATION_NS)
            continue;
        spun_ns += gap;
        if (gap >= SHORTEST_GAP_NS && spun_ns > WARM_UP_NS) {
            durations_add(&gaps, gap);
            signalled_ns += has_signal ? gap : 0;
        }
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
    find_signal_stack();
    first();
    /* The kernel's tick makes gaps too, and most of those are shorter than a sample's. */
    CHECK(gaps.count >= 0.8 * samples);
    if (samples > 0)
        printf("median %.2f\n", durations_from_top(&gaps, (uint64_t)(samples / 2)));
    printf("lost %.6f\n", (double)gaps.sum_ns / (double)wanted_ns);
    if (signalled_ns)
        printf("signalled %.6f\n", (double)signalled_ns / (double)wanted_ns);
}
