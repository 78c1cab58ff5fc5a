/* Two functions on a pretended machine that keeps slowing down, for every process alike.
 * Usage: drifting_work SINCE THREADS FIRST SECOND. SINCE is when the slowing began, as
 * 'date +%s.%N' gives it. The last two are each thread's milliseconds at the speed of that moment.
 */
#include <math.h>
#include <pthread.h>

#include "workload.h"

static double since;
static long first_ms, second_ms;

/* A millisecond takes twice as long after 1.5 s, and four times as long after 7.5 s. */
static double slowed_millisecond(void)
{
    return sqrt(1 + 2 * (seconds_by(CLOCK_REALTIME) - since)) / 1000;
}

DISTINCT static void first(void)
{
    for (long i = 0; i < first_ms; i++)
        BURN(slowed_millisecond());
}

DISTINCT static void second(void)
{
    for (long i = 0; i < second_ms; i++)
        BURN(slowed_millisecond());
}

static void *work(void *unused)
{
    first();
    second();
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    since = strtod(argv[1], NULL);
    first_ms = strtol(argv[3], NULL, 10);
    second_ms = strtol(argv[4], NULL, 10);
    pthread_t threads[8];
    long count = strtol(argv[2], NULL, 10);
    CHECK(count <= 8);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
