/* Calls and accesses that can be counted on paper. Its argument is a number of rounds, from 1 to 9.
 * The tests find lines by their comments. */
#include <sect.h>
#include <stdlib.h>

#include "workload.h"

enum { PARTICLES = 2048 };

struct particle {
    double position[7];
    long mass;
};

static volatile long sink;

static inline __attribute__((always_inline)) void note(long value)
{
    sink = value; /* inlined line */
}

/* Of 12, it makes 465 calls. */
DISTINCT static void branch(int depth)
{
    if (depth > 1)
        branch(depth - 1), branch(depth - 2); /* recursing line */
    note(depth);
}

DISTINCT static void ping(int left);

DISTINCT static void pong(int left)
{
    ping(left - 1);
    note(left);
}

DISTINCT static void ping(int left)
{
    if (left)
        pong(left);
    note(left);
}

/* 128 KiB, and one word of each cache line. */
DISTINCT static void weigh(const volatile struct particle *particles)
{
    for (int i = 0; i < PARTICLES; i++)
        (void)particles[i].mass; /* missing line */
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    branch(12);
    ping(10);
    struct particle *particles = aligned_alloc(64, PARTICLES * sizeof *particles);
    SECT_PHASE("weigh");
    for (int round = '0'; round < *arguments[1]; round++)
        weigh(particles); /* calling line */
    free(particles);
    return 0;
}
