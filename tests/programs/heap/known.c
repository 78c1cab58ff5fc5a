/* Allocates known amounts, each kind from a function of its own. `known N` does so N times over. */
#include <malloc.h>
#include <pthread.h>
#include <sect.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline, used)) static

enum { KIB = 1 << 10, MIB = 1 << 20, HELD = 1000 };

static int scale;
static void *volatile last;

static void *seen(void *block)
{
    if (!block)
        abort();
    return last = block;
}

SITE void churns(void)
{
    for (int i = 0; i < 2000 * scale; i++)
        free(seen(malloc(100)));
}

SITE void *leaks(void *unused)
{
    for (int i = 0; i < 100 * scale; i++)
        seen(calloc(10, 300));
    return unused;
}

SITE void aligns(void)
{
    for (int i = 0; i < 10 * scale; i++) {
        void *block;
        if (posix_memalign(&block, 64, 1000))
            abort();
        free(seen(block));
        free(seen(aligned_alloc(64, 1024)));
        free(seen(memalign(64, 2000)));
        free(seen(valloc(3000))); /* NOLINT(concurrency-mt-unsafe) */
    }
}

SITE void grows(void)
{
    void *block = NULL;
    for (int size = KIB; size <= 100 * KIB * scale; size += KIB)
        block = seen(realloc(block, size));
    free(block);
}

/* Its blocks make the peak, and another thread frees them. */
SITE void holds(void **blocks)
{
    SECT_PHASE("hold");
    for (int i = 0; i < HELD * scale; i++)
        blocks[i] = seen(malloc(5000));
}

static void *release(void *blocks)
{
    for (int i = 0; i < HELD * scale; i++)
        free(((void **)blocks)[i]);
    return NULL;
}

/* Of 4M and 1M more, it leaves 2M mapped. */
SITE void maps(void)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    seen(mmap(NULL, 64 * MIB, PROT_NONE, flags, -1, 0));
    char *start = mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, flags, -1, 0);
    munmap(start, MIB);
    start = mremap(start + MIB, 3 * MIB, 4 * MIB, MREMAP_MAYMOVE);
    if (start == MAP_FAILED || munmap(start + MIB, MIB) || munmap(start + 3 * MIB, MIB))
        abort();
}

SITE void leaks_in_child(void)
{
    seen(malloc(20 * MIB));
}

static void in_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) || pthread_join(thread, NULL))
        abort();
}

int main(int argc, char **argv)
{
    static void *blocks[HELD * 100];
    scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    const char *ending = argc > 2 ? argv[2] : "";
    maps();
    churns();
    in_thread(leaks, NULL);
    aligns();
    grows();
    holds(blocks);
    if (!strcmp(ending, "kill"))
        raise(SIGKILL);
    if (!strcmp(ending, "fork") && fork() == 0)
        leaks_in_child();
    in_thread(release, blocks);
    wait(NULL);
    return 0;
}
