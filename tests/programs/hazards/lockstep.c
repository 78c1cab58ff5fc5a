/* Takes turns at two equal functions, by the thread's CPU clock, with the period in microseconds
 * that its argument gives. */
#include "hazard.h"

/* A reading of that clock is a system call, so this spins between readings. */
#define SPIN_UNTIL(deadline)                                                                       \
    while (thread_seconds() < (deadline))                                                          \
        for (int step = 0; step < 10000; step++)                                                   \
    __asm__ volatile("")

DISTINCT static void first_half(double deadline)
{
    SPIN_UNTIL(deadline);
}

DISTINCT static void second_half(double deadline)
{
    SPIN_UNTIL(deadline);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    double period = strtod(argv[1], NULL) / 1e6, start = thread_seconds();
    for (int turn = 0; turn * period < 0.2; turn++) {
        first_half(start + (turn + 0.5) * period);
        second_half(start + (turn + 1) * period);
    }
}
