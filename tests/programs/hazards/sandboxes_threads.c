/* Each thread puts itself in a sandbox that kills for perf_event_open, all at the same moment. */
#include "sandbox.h"

static pthread_barrier_t barrier;

static void *work_in_sandbox(void *unused)
{
    work(2 * THREADS);
    pthread_barrier_wait(&barrier);
    deny_events(SECCOMP_RET_KILL_PROCESS);
    work(2 * THREADS);
    return unused;
}

int main(void)
{
    pthread_barrier_init(&barrier, NULL, THREADS);
    alarm(10);
    run_in_threads(work_in_sandbox, NULL);
}
