/* lockstep SECONDS FREQUENCY: two functions take turns, in step with a sampler of that frequency.
 * A fixed period would give every sample to one of them. */
#include "truth.h"

/* Reading the CPU clock is a system call, whose time only the coarse tick would see. */
#define SPIN_UNTIL(moment)                                                                         \
    for (double left; (left = (moment)-thread_seconds()) > 0;)                                     \
        for (double wall = seconds_by(CLOCK_MONOTONIC) + left;                                     \
             seconds_by(CLOCK_MONOTONIC) < wall;)                                                  \
            for (unsigned long step = 0, state = 1; step < 4000; step++)                           \
    __asm__ volatile("" : "=r"(state) : "0"(state * state + step))

DISTINCT static void on_the_beat(double until)
{
    SPIN_UNTIL(until);
}

DISTINCT static void off_the_beat(double until)
{
    SPIN_UNTIL(until);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    double seconds = truth_duration(argc, argv), period = 1 / strtod(argv[2], NULL);
    for (int beat = 0; beat * period < seconds; beat++) {
        TIMED(on_the_beat, (beat + 0.5) * period);
        TIMED(off_the_beat, (beat + 1) * period);
    }
    truth_print();
}
