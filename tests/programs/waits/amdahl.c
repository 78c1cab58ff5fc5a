/* A serial part, and then a parallel one that takes more CPU time, in two halves. With -fopenmp it
 * runs both, and prints as JSON how long the parallel one lasted. Without, it runs the serial part
 * or, given an argument, one half. */
#include "workload.h"

DISTINCT static void serial(void)
{
    BURN(0.4);
}

DISTINCT static void parallel(void)
{
    BURN(0.25);
}

int main(int argc, char **argv)
{
    (void)argv;
    argc > 1 ? parallel() : serial();
#ifdef _OPENMP
    double start = seconds_by(CLOCK_MONOTONIC);
#pragma omp parallel num_threads(2)
    parallel();
    printf("{\"parallel\": %f}\n", seconds_by(CLOCK_MONOTONIC) - start);
#endif
}
