/* Two threads pass a byte back and forth as fast as they can. Afterwards one of them works,
 * and writes to the file 'turn' how long it then ran between two switches. */
#include <sys/resource.h>

#include "hazard.h"

static int there[2], back[2];

static void *answer(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;)
        CHECK(write(back[1], &byte, 1) == 1);
    return unused;
}

DISTINCT static void ask(void)
{
    char byte = 0;
    REPEAT_FOR(work_seconds / 2)
        CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static long switches(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

int main(void)
{
    /* On one CPU, every message is a switch. */
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0 && pipe(there) == 0 && pipe(back) == 0);
    pthread_t thread = start_thread(answer, NULL);
    ask();
    close(there[1]);
    join_thread(thread);
    long before = switches();
    BURN(1.5 * work_seconds); /* The agent waits to see that the calm lasts. */
    work(1);
    FILE *file = fopen("turn", "w");
    CHECK(file &&
          fprintf(file, "%g\n", 2.5 * work_seconds / (double)(switches() - before + 1)) > 0);
}
