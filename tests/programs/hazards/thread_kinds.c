/* Works in threads that pthread_create did not make for it, or at the very end of a thread. */
#include <semaphore.h>
#include <threads.h>

#include "hazard.h"

static sem_t done;

static int work_and_return(void *unused)
{
    (void)unused;
    work(1);
    return -7;
}

static void in_c11_thread(void)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, work_and_return, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void work_and_post(union sigval unused)
{
    (void)unused;
    work(1);
    sem_post(&done);
}

static void in_timer_thread(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = work_and_post};
    sem_init(&done, false, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&done) == 0);
}

static void work_in_destructor(void *unused)
{
    (void)unused;
    work(1);
}

static void *set_key(void *key)
{
    CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
    return NULL;
}

static void in_key_destructor(void)
{
    pthread_key_t key;
    CHECK(pthread_key_create(&key, work_in_destructor) == 0);
    join_thread(start_thread(set_key, &key));
}

static const variant variants[] = {{"thrd_create", in_c11_thread},
                                   {"SIGEV_THREAD", in_timer_thread},
                                   {"destructor", in_key_destructor}};

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    ROW_NAMED(variants, argv[1])->run();
}
