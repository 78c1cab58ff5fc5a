/* deep_threads THREADS DESCENTS: each thread works at the end of that many stacks of 50 to 80
 * frames, whose last six are drawn at random. All the threads are alive at once. */
#include <pthread.h>

#include "base/hash.h"
#include "workload.h"

enum { MAX_THREADS = 1000, VARIED_FRAMES = 6 };

static long descents;
static pthread_barrier_t all_done;

static void descend(unsigned levels, uint64_t choices);

#define STEP(name)                                                                                 \
    DISTINCT static void name(unsigned levels, uint64_t choices)                                   \
    {                                                                                              \
        if (levels)                                                                                \
            descend(levels - 1, choices);                                                          \
        else                                                                                       \
            for (unsigned long step = 0, state = 1; step < 20000; step++)                          \
                __asm__ volatile("" : "=r"(state) : "0"(state * state + step));                    \
    }
STEP(parse)
STEP(plan)
STEP(evaluate)
STEP(emit)

__attribute__((always_inline)) static inline void descend(unsigned levels, uint64_t choices)
{
    static void (*const steps[])(unsigned, uint64_t) = {parse, plan, evaluate, emit};
    steps[(levels < VARIED_FRAMES ? choices >> 2 * levels : levels) % 4](levels, choices);
}

static void *work(void *seed)
{
    for (long i = 0; i < descents; i++) {
        uint64_t choices = hash_mix((uint64_t)seed + (uint64_t)i);
        descend(48 + 10 * (unsigned)(choices >> 62), choices);
    }
    pthread_barrier_wait(&all_done);
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_t threads[MAX_THREADS];
    CHECK(argc == 3);
    unsigned long count = strtoul(argv[1], NULL, 10);
    descents = strtol(argv[2], NULL, 10);
    CHECK(count <= MAX_THREADS && pthread_barrier_init(&all_done, NULL, (unsigned)count) == 0);
    for (unsigned long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(i << 32)) == 0);
    for (unsigned long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
