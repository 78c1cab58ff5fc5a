/* Allocates in the worst places at once: on the smallest stacks, under a stream of signals, beside
 * forks, and as threads end. Threads free each other's blocks, and none is left. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum { THREADS = 4, BLOCKS = 5000, SLOTS = 3000, FORKS = 10 };

static void *_Atomic slots[SLOTS];
static pthread_key_t key;

/* Frees in the very last round of destructors, when the agent has let go of the thread. */
static void free_late(void *block)
{
    static _Thread_local int rounds;
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, block);
    else
        free(block);
}

static void *trades(void *first)
{
    pthread_setspecific(key, malloc(100));
    for (size_t i = 0; i < BLOCKS; i++) {
        errno = EDOM;
        free(atomic_exchange(&slots[((size_t)first + 7 * i) % SLOTS], malloc(100)));
        CHECK(errno == EDOM);
    }
    return NULL;
}

static void on_alarm(int number)
{
    (void)number;
}

static void fork_and_allocate(void)
{
    int status;
    pid_t child = fork();
    if (!child) {
        for (size_t i = 0; i < SLOTS; i++)
            free(atomic_exchange(&slots[i], NULL));
        _exit(!strdup("child"));
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
    struct timeval often = {.tv_usec = 500};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){often, often}, NULL);
    pthread_t threads[THREADS];
    pthread_attr_t small;
    CHECK(!pthread_key_create(&key, free_late) && !pthread_attr_init(&small) &&
          !pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN));
    for (size_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], &small, trades, (void *)i));
    for (int i = 0; i < FORKS; i++)
        fork_and_allocate();
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        free(slots[i]);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return 0;
}
