/* Suspends its threads by a signal, as a garbage collector does, while one forks and another holds
 * the locks that fork needs. */
#include <malloc.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "hazard.h"

static sem_t stopped, released, resumed;
static atomic_bool finished;

static void suspend(int number)
{
    (void)number;
    sem_post(&stopped);
    sem_wait(&released);
    sem_post(&resumed);
}

static void *keep_allocating(void *unused)
{
    while (!finished) {
        void *volatile block = malloc(50000);
        free(block);
    }
    return unused;
}

static void *keep_forking(void *unused)
{
    while (!finished) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        wait_for_success(child);
        usleep(200);
    }
    return unused;
}

static void stop(pthread_t thread)
{
    struct timespec limit = {.tv_sec = time(NULL) + 10};
    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    if (sem_timedwait(&stopped, &limit)) {
        puts("a thread did not stop");
        raise(SIGKILL);
    }
    usleep(2000);
}

int main(void)
{
    sem_init(&stopped, false, 0);
    sem_init(&released, false, 0);
    sem_init(&resumed, false, 0);
    handle_signal(SIGUSR1, suspend, SA_RESTART);
    pthread_t threads[] = {start_thread(keep_allocating, NULL), start_thread(keep_forking, NULL)};
    for (int round = 0; round < 20; round++) {
        usleep(500);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            stop(threads[i]);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            sem_post(&released);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            sem_wait(&resumed);
    }
    finished = true;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join_thread(threads[i]);
    work(1);
}
