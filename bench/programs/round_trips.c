/* round_trips SECONDS: two threads on one CPU pass a byte back and forth through pipes, so that
 * every message is a context switch. Prints the CPU time of a round trip. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "workload.h"

/* Within this much of each thread's CPU time, sect has settled on a source. */
static const double warm_up_seconds = 2 * 0.1;

static int there[2], back[2];

static void *answer(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;)
        CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

static double seconds_a_trip(double seconds)
{
    enum { BATCH = 1000 }; /* Reading the clock is a system call too. */
    double start = seconds_by(CLOCK_PROCESS_CPUTIME_ID), trips = 0, elapsed;
    do {
        char byte = 0;
        for (int i = 0; i < BATCH; i++)
            CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
        trips += BATCH;
        elapsed = seconds_by(CLOCK_PROCESS_CPUTIME_ID) - start;
    } while (elapsed < seconds);
    return elapsed / trips;
}

int main(int argc, char **argv)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(argc == 2 && sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t thread;
    CHECK(pipe(there) == 0 && pipe(back) == 0 && pthread_create(&thread, NULL, answer, NULL) == 0);
    seconds_a_trip(warm_up_seconds);
    printf("us %.4f\n", seconds_a_trip(strtod(argv[1], NULL)) * 1e6);
    CHECK(close(there[1]) == 0 && pthread_join(thread, NULL) == 0);
}
