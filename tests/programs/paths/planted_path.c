/* Runs parse(), solve() and report() in a row, at random times among other calls, and prints how
 * often each thread did. Their loops turn a different number of times in each call. */
#include <pthread.h>
#include <sect.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum { ROUNDS = 3000, LINE = 64, TABLE_LINES = 1 << 14, SOLVE_READS = 16 };

static volatile char table[TABLE_LINES * LINE] __attribute__((aligned(LINE)));
static __thread volatile unsigned sink;

static inline void spin(unsigned turns)
{
#pragma GCC unroll 1
    do
        __asm__ volatile("");
    while (--turns);
}

APART static void parse(unsigned turns)
{
    spin(turns);
}

/* Every read is of a line that left the first-level cache long ago. */
APART static void solve(unsigned call)
{
    volatile char *line = table + (size_t)call * SOLVE_READS % TABLE_LINES * LINE;
#pragma GCC unroll 1
    for (size_t i = 0; i < SOLVE_READS; i++)
        (void)line[i * LINE];
}

APART static void report(unsigned turns)
{
    spin(turns + 3);
}

APART static void idle(void)
{
    sink += 1;
}

APART static void wander(void)
{
    sink ^= 5;
}

APART static void *work(void *seed)
{
    uint64_t state = *(uint64_t *)seed;
    unsigned planted = 0;
    SECT_PHASE("work");
    for (unsigned round = 0; round < ROUNDS; round++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        unsigned dice = (unsigned)(state >> 40);
        if (dice % 3 == 0) {
            parse(100 + dice % 97);
            solve(planted++);
            report(100 + dice % 89);
        }
        if (dice & 1 << 10)
            idle();
        if (dice & 1 << 11)
            wander();
    }
    printf("%d %u\n", gettid(), planted);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    uint64_t seeds[] = {1, 2};
    pthread_t other;
    if (argc > 1 && pthread_create(&other, NULL, work, &seeds[1]))
        return EXIT_FAILURE;
    work(&seeds[0]);
    return argc > 1 && pthread_join(other, NULL);
}
