/* Resizes blocks by less than an allocator's rounding, and frees none. */
#include <stdlib.h>

#define SITE __attribute__((noinline, used)) static

static void *volatile last;

static void keep(void *block)
{
    if (!block)
        abort();
    last = block;
}

/* 15M, of which a step soon adds less than 1%. */
SITE void creeps(void)
{
    last = NULL;
    for (size_t size = 1024; size <= 15 << 20; size += 1024)
        keep(realloc(last, size));
}

/* Each pair of sizes has the same room: the first in glibc, and the second in jemalloc. */
SITE void fills_room(void)
{
    for (int i = 0; i < 100000; i++) {
        keep(malloc(8));
        keep(realloc(last, 24));
    }
    for (int i = 0; i < 1000; i++) {
        keep(malloc(4100));
        keep(realloc(last, 5100));
    }
}

int main(void)
{
    creeps();
    fills_room();
    return 0;
}
