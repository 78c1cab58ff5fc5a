#include "synth/targets/sample_cost.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "base/order.h"
#include "synth/runtime/mixer.h"

/* The median of this many is steady, and leaves out the gaps in which another program ran. */
enum { SIGNALS = 31, PERIOD_US = 300 };
/* For where the signal is blocked, or goes to another thread. */
static const double MOST_SECONDS = 0.5;

static _Thread_local volatile sig_atomic_t has_come;

static void note_signal(int number)
{
    (void)number;
    has_come = true;
}

/* Spins on the clock. The signal lies within the last two steps, whichever side of the reading. */
static double next_gap(double deadline)
{
    double earlier = clock_seconds(CLOCK_MONOTONIC), last = earlier;
    for (has_come = false; !has_come && last < deadline;) {
        earlier = last;
        last = clock_seconds(CLOCK_MONOTONIC);
    }
    return has_come ? clock_seconds(CLOCK_MONOTONIC) - earlier : 0;
}

double sample_cost_measure(void)
{
    struct sigaction before;
    struct itimerval alarm;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_signal}, &before);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, &alarm);
    double gaps[SIGNALS], deadline = clock_seconds(CLOCK_MONOTONIC) + MOST_SECONDS;
    for (int i = 0; i < SIGNALS; i++)
        gaps[i] = next_gap(deadline);
    setitimer(ITIMER_REAL, &alarm, NULL);
    sigaction(SIGALRM, &before, NULL);
    qsort(gaps, SIGNALS, sizeof *gaps, order_double);
    return gaps[SIGNALS / 2];
}
