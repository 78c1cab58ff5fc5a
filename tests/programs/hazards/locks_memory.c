/* Locks all its memory, as real-time programs do, and then uses most of a limit of 8 MiB. */
#include <sys/mman.h>

#include "hazard.h"

enum { WORKERS = 8, STACK_SIZE = 256 * 1024, BUFFER_SIZE = 4 << 20 };

static pthread_barrier_t barrier;

static void *work_when_all_are_there(void *unused)
{
    pthread_barrier_wait(&barrier);
    work(WORKERS);
    return unused;
}

static void lock_what_is_there(void)
{
    CHECK(mlockall(MCL_CURRENT) == 0);
    CHECK(status_field("VmLck:") > WORKERS * STACK_SIZE / 1024);
}

int main(int argc, char **argv)
{
    bool locks = argc < 2;
    pthread_t threads[WORKERS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);

    CHECK(!locks || mlockall(MCL_FUTURE) == 0);
    for (int i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&threads[i], &small, work_when_all_are_there, NULL) == 0);
    if (argc > 1 && strcmp(argv[1], "current") == 0)
        lock_what_is_there();
    else
        CHECK(mmap(NULL, BUFFER_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
              MAP_FAILED);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < WORKERS; i++)
        join_thread(threads[i]);
}
