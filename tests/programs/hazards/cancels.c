/* Cancels threads: at any instruction, before they start, and while they pass no cancellation
 * point of their own, so that only a profiler's could act. */
#include <semaphore.h>

#include "hazard.h"

static sem_t started;
static volatile int cleanups, finished;

static void count_cleanup(void *unused)
{
    (void)unused;
    cleanups++;
}

static void *spin_cancellably(void *unused)
{
    pthread_cleanup_push(count_cleanup, NULL);
    sem_post(&started);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); /* NOLINT(cert-pos47-c) */
    for (volatile bool spinning = true; spinning;) {
    }
    pthread_cleanup_pop(false);
    return unused;
}

static void *return_argument(void *argument)
{
    return argument;
}

static void *work_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    work(1);
    finished++;
    pthread_testcancel();
    return unused;
}

static void *cancel_and_join(pthread_t thread)
{
    int error = pthread_cancel(thread); /* Before 2.34, glibc says if the thread has ended. */
    CHECK(!error || (error == ESRCH && !__GLIBC_PREREQ(2, 34)));
    return join_thread(thread);
}

int main(void)
{
    sem_init(&started, false, 0);
    for (int i = 0; i < 50; i++) {
        pthread_t thread = start_thread(spin_cancellably, NULL);
        sem_wait(&started);
        usleep(300);
        CHECK(cancel_and_join(thread) == PTHREAD_CANCELED);
        CHECK(cancel_and_join(start_thread(return_argument, &started)) == &started);
    }
    CHECK(join_thread(start_thread(work_while_cancelled, NULL)) == PTHREAD_CANCELED);
    printf("%d cleanups, %d finished\n", cleanups, finished);
}
