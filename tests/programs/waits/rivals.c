/* The main thread works and sleeps in turns, on one CPU with a thread that never stops, so that it
 * both sleeps and is preempted in each interval. It prints as JSON how much it did of each. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "waits/scheduler.h"

static void *compete(void *unused)
{
    for (;;)
        BURN(1);
    return unused;
}

int main(void)
{
    double queued = queued_seconds(), slept = slept_seconds();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    pthread_t rival;
    CHECK(!sched_setaffinity(0, sizeof one, &one) && !pthread_create(&rival, NULL, compete, NULL));
    for (int i = 0; i < 50; i++) {
        BURN(0.005);
        CHECK(usleep(2000) == 0);
    }
    printf("{\"pid\": %d, \"asleep\": %f, \"preempted\": %f}\n", getpid(), slept_seconds() - slept,
           queued_seconds() - queued);
}
