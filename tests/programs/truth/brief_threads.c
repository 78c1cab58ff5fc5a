/* brief_threads SECONDS: threads of 0.5 ms, one after another, and then work in the main thread. */
#include "truth.h"

#define SPIN_FOR(seconds)                                                                          \
    for (double until = thread_seconds() + (seconds); thread_seconds() < until;)                   \
        for (unsigned long step = 0, state = 1; step < 15000; step++)                              \
    __asm__ volatile("" : "=r"(state) : "0"(state * state + step))

DISTINCT static void early(double seconds)
{
    SPIN_FOR(seconds);
}

DISTINCT static void late(double seconds)
{
    SPIN_FOR(seconds);
}

DISTINCT static void lasting(double seconds)
{
    BURN(seconds);
}

static void *live_briefly(void *unused)
{
    TIMED(early, 125e-6);
    TIMED(late, 375e-6);
    return unused;
}

int main(int argc, char **argv)
{
    double seconds = truth_duration(argc, argv);
    while (seconds_by(CLOCK_PROCESS_CPUTIME_ID) < 0.8 * seconds) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, live_briefly, NULL) == 0);
        pthread_join(thread, NULL);
    }
    TIMED(lasting, 0.2 * seconds);
    truth_print();
}
