/* Each phase misses a 32K,8,64 cache in a way that can be worked out on paper. */
#include <pthread.h>
#include <sect.h>
#include <stdlib.h>

enum { CACHE = 32768, LINE = 64, WAY = CACHE / 8, ROUNDS = 100 };

_Alignas(WAY) volatile char fits[CACHE / 2], too_large[CACHE * 2], one_set[WAY * 9],
    of_worker[LINE * 10];

__attribute__((noinline)) static void sweep(const volatile char *data, long size, long step)
{
    for (int round = 0; round < ROUNDS; round++)
        for (long i = 0; i < size; i += step)
            (void)data[i];
}

__attribute__((noinline)) static void thrash(void)
{
    SECT_PHASE("thrash");
    {
        SECT_PHASE("capacity");
        sweep(too_large, sizeof too_large, LINE / 4);
    }
    SECT_PHASE("conflict");
    sweep(one_set, sizeof one_set, WAY);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    sweep(of_worker, sizeof of_worker, LINE);
    return unused;
}

/* The top bit of a generator is a coin, which no predictor can call. */
__attribute__((noinline)) static void toss_coins(void)
{
    unsigned long state = 1;
    for (int i = 0; i < 20000; i++) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        if (state >> 63)
            __asm__ volatile("nop");
    }
}

int main(void)
{
    sweep(fits, sizeof fits, 1);
    thrash();
    toss_coins();
    for (int i = 0; i < 3; i++) {
        char *scratch = calloc(1000, 1);
        sweep(scratch, 1000, 1);
        free(scratch);
    }
    pthread_t worker;
    return pthread_create(&worker, NULL, work, NULL) || pthread_join(worker, NULL);
}
