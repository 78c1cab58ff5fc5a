/* Takes turns between a loop that any cache serves and one that needs three ways.
 * Its arguments are the turns, and the reads of each loop in a turn. */
#include <stdlib.h>

#define APART __attribute__((noinline))

enum { LINE = 64, SMALL_LINES = 64, FAR = 32 << 10 };

static volatile char bytes[4 * FAR] __attribute__((aligned(FAR)));

APART static void sweep(size_t reads)
{
#pragma GCC unroll 1
    for (size_t i = 0; i < reads; i++)
        (void)bytes[(size_t)3 * FAR + i % SMALL_LINES * LINE];
}

APART static void clash(size_t reads)
{
#pragma GCC unroll 1
    for (size_t i = 0; i < reads; i++)
        (void)bytes[i % 3 * FAR];
}

APART static void work(size_t turns, size_t reads)
{
    for (size_t turn = 0; turn < turns; turn++) {
        sweep(reads);
        clash(reads);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3)
        work(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
    return argc != 3;
}
