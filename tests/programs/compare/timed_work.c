/* Three functions that each take a set CPU time, however fast the machine is.
 * Usage: timed_work ROUNDS FIRST SECOND THIRD, in milliseconds for all rounds together. */
#include <sect.h>

#include "workload.h"

/* Like BURN, but it reads the clock more rarely, and what a turn overshoots comes off the next. */
#define TAKE_TURN(seconds)                                                                         \
    static double owed;                                                                            \
    owed += (seconds);                                                                             \
    while (owed > 0) {                                                                             \
        double before = thread_seconds();                                                          \
        for (unsigned long step = 0, state = 1; step < 500000; step++)                             \
            __asm__ volatile("" : "=r"(state) : "0"(state * state + step));                        \
        owed -= thread_seconds() - before;                                                         \
    }

DISTINCT static void first(double seconds)
{
    TAKE_TURN(seconds);
}

DISTINCT static void second(double seconds)
{
    TAKE_TURN(seconds);
}

static inline __attribute__((always_inline)) void third(double seconds)
{
    TAKE_TURN(seconds);
}

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    long rounds = strtol(argv[1], NULL, 10);
    double seconds[3];
    for (int i = 0; i < 3; i++)
        seconds[i] = strtod(argv[i + 2], NULL) / 1000 / (double)rounds;
    for (long round = 0; round < rounds; round++) {
        sect_phase_begin("early");
        first(seconds[0]);
        sect_phase_end();
        sect_phase_begin("late");
        second(seconds[1]);
        third(seconds[2]);
        sect_phase_end();
    }
    return 0;
}
