/* Four threads that each count in their own element of an array, and so all in one cache line.
 * docs/reference/memory.md shows the false sharing. */
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 5000 };

static _Alignas(64) volatile struct tally {
    long hits, misses;
} tallies[THREADS];

static void *count(void *own)
{
    volatile struct tally *tally = own;
    for (int round = 0; round < ROUNDS; round++)
        tally->hits++;
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, count, (void *)&tallies[i]))
            return 1;
    long hits = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        hits += tallies[i].hits;
    }
    printf("%ld hits\n", hits);
    return 0;
}
