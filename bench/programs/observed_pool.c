/* observed_pool THREADS: up to 20 of the threads wake five times a second, and the others never.
 * Prints the share of a core that the parent, 'sect record', takes meanwhile. */
#include <pthread.h>
#include <unistd.h>

#include "workload.h"

enum { WAKING_THREADS = 20 };

static void *doze(void *wakes)
{
    while ((wakes ? usleep(200000) : pause()) == 0)
        continue;
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        CHECK(!pthread_create(&(pthread_t){0}, &small, doze, i <= WAKING_THREADS ? argv : NULL));
    clockid_t parent;
    CHECK(!clock_getcpuclockid(getppid(), &parent));
    sleep(1);
    double cpu = seconds_by(parent), wall = seconds_by(CLOCK_MONOTONIC);
    sleep(4);
    printf("share %f\n", (seconds_by(parent) - cpu) / (seconds_by(CLOCK_MONOTONIC) - wall));
}
