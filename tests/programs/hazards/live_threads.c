/* Keeps 1,000 threads alive, opens files of its own, and works in one thread more. */
#include "hazard.h"

enum { IDLE_THREADS = 1000 };

static pthread_barrier_t barrier;

static void *idle(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *work_last(void *unused)
{
    work(1);
    return unused;
}

int main(void)
{
    static pthread_t threads[IDLE_THREADS];
    pthread_barrier_init(&barrier, NULL, IDLE_THREADS + 1);
    for (int i = 0; i < IDLE_THREADS; i++)
        threads[i] = start_thread(idle, NULL);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < getdtablesize() * 3 / 4; i++)
        CHECK(dup(STDIN_FILENO) >= 0);
    join_thread(start_thread(work_last, NULL));
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < IDLE_THREADS; i++)
        join_thread(threads[i]);
}
