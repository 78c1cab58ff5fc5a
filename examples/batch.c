/* A batch job with no markers: it makes a table, sorts its halves on two threads, waits as if for
 * a server, and then looks keys up. docs/phases.md and docs/load.md study it. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { HALF = 1 << 21, LOOKUPS = 800000, LARGE_PRIME = 1000003 };
enum { MIXING_ROUNDS = 48, WAIT_NS = 300000000 };

static void make_table(uint64_t *table)
{
    for (uint64_t row = 0; row < 2UL * HALF; row++) {
        uint64_t key = row;
        for (int round = 0; round < MIXING_ROUNDS; round++)
            key = (key ^ key >> 31) * 0x9e3779b97f4a7c15U + 1;
        table[row] = key;
    }
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void *sort_half(void *half)
{
    qsort(half, HALF, sizeof(uint64_t), compare_keys);
    return NULL;
}

static size_t look_up(const uint64_t *table)
{
    size_t found = 0;
    for (uint64_t i = 0; i < LOOKUPS; i++) {
        uint64_t key = table[i * LARGE_PRIME % HALF];
        found += bsearch(&key, table, HALF, sizeof key, compare_keys) != NULL;
    }
    return found;
}

int main(void)
{
    static uint64_t table[2 * HALF];
    make_table(table);

    pthread_t helper;
    if (pthread_create(&helper, NULL, sort_half, table + HALF))
        return 1;
    sort_half(table);
    pthread_join(helper, NULL);

    nanosleep(&(struct timespec){.tv_nsec = WAIT_NS}, NULL);
    printf("%zu keys found\n", look_up(table));
    return 0;
}
