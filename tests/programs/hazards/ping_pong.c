/* Two threads pass a byte back and forth as fast as they can. Afterwards one of them works. */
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
    BURN(1.5 * work_seconds); /* The agent waits to see that the calm lasts. */
    work(1);
}
