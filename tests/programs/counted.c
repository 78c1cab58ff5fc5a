/* counted faults|instructions [closes|forks|crowds]: does known numbers of those events.
 *
 * The thread "minor" does one unit in lesser(), in the phase "lesser". Then the main thread does
 * three in greater(), in the phase "greater". A unit is 4,000 faults or 100 million instructions.
 * Between the two, the program may close our descriptors, move to a child, or start many threads.
 */
#include <pthread.h>
#include <sect.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum { STEPS_PER_UNIT = 4000, INSTRUCTIONS_PER_STEP = 25000, CROWD = 40 };

/* Four instructions a round, and the products make them slow enough to span intervals. */
#ifdef __x86_64__
#define ROUND "1: imul %1, %1; imul %1, %1; dec %0; jnz 1b"
#else
#define ROUND "1: mul %1, %1, %1; mul %1, %1, %1; subs %0, %0, 1; b.ne 1b"
#endif

static char *page; /* NULL when the work is instructions. */

#define WORK(units)                                                                                \
    for (int step = 0; step < (units)*STEPS_PER_UNIT; step++) {                                    \
        unsigned long rounds = INSTRUCTIONS_PER_STEP / 4;                                          \
        unsigned long product = 3;                                                                 \
        __asm__ volatile(ROUND : "+r"(rounds), "+r"(product) : : "cc");                            \
        if (page) {                                                                                \
            *(volatile char *)page = 1;                                                            \
            madvise(page, 1, MADV_DONTNEED);                                                       \
        }                                                                                          \
    }

DISTINCT static void *lesser(void *unused)
{
    pthread_setname_np(pthread_self(), "minor");
    SECT_PHASE("lesser");
    WORK(1);
    return unused;
}

DISTINCT static void greater(void)
{
    SECT_PHASE("greater");
    WORK(3);
}

static void *wait_for_all(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

static void crowd(void)
{
    pthread_t threads[CROWD];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        CHECK(pthread_create(&threads[i], NULL, wait_for_all, &barrier) == 0);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    if (strcmp(argv[1], "faults") == 0)
        page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t minor;
    CHECK(pthread_create(&minor, NULL, lesser, NULL) == 0);
    pthread_join(minor, NULL);

    const char *twist = argc > 2 ? argv[2] : "";
    int status = 0;
    if (strcmp(twist, "closes") == 0)
        closefrom(3);
    if (strcmp(twist, "crowds") == 0)
        crowd();
    if (strcmp(twist, "forks") == 0 && fork() > 0)
        return wait(&status) < 0 || status != 0;
    greater();
}
