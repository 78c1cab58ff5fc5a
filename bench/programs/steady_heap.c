/* Allocates known amounts: small blocks that die at once, a ring of blocks that stays as large
 * while it turns over, which is the hardest case for a peak, and a leak. Prints the truth as JSON.
 */
#include <stdio.h>
#include <stdlib.h>

#define SITE __attribute__((noinline)) static

enum { STEPS = 200000, SMALL = 48, RING = 20000, MEMBER = 2000, LEAK = 3000, LEAK_EVERY = 50 };

static void *volatile last;

SITE void dies_at_once(void)
{
    for (int i = 0; i < 10; i++)
        free(last = malloc(SMALL));
}

SITE void turns_over(void **slot)
{
    free(*slot);
    *slot = malloc(MEMBER);
}

SITE void leaks(void)
{
    last = malloc(LEAK);
}

int main(void)
{
    static void *ring[RING];
    for (int step = 0; step < STEPS / LEAK_EVERY; step++)
        leaks();
    for (int step = 0; step < STEPS; step++) {
        dies_at_once();
        turns_over(&ring[step % RING]);
    }
    for (int i = 0; i < RING; i++)
        free(ring[i]);
    int leaked = STEPS / LEAK_EVERY * LEAK;
    printf("{\"allocated\": {\"dies_at_once\": %d, \"turns_over\": %d, \"leaks\": %d},\n"
           " \"allocations\": {\"dies_at_once\": %d, \"turns_over\": %d, \"leaks\": %d},\n"
           " \"peak\": {\"turns_over\": %d, \"leaks\": %d}, \"leaked\": {\"leaks\": %d}}\n",
           STEPS * 10 * SMALL, STEPS * MEMBER, leaked, STEPS * 10, STEPS, STEPS / LEAK_EVERY,
           RING * MEMBER, leaked, leaked);
    return 0;
}
