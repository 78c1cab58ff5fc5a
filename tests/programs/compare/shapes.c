/* A little of everything that a profile can hold, each for a known CPU time: 0.42 s in all. Tests
 * find lines by the words in their comments. */
#include <fcntl.h>
#include <pthread.h>
#include <sect.h>
#include <unistd.h>

#include "workload.h"

static inline __attribute__((always_inline)) void folded_in(void)
{
    BURN(0.06); /* inlined line */
}

DISTINCT static void leaf(void)
{
    BURN(0.03); /* leaf line */
}

DISTINCT static void hot(void)
{
    BURN(0.12);  /* first line */
    BURN(0.04);  /* second line */
    folded_in(); /* inlining line */
    leaf();      /* calling line */
}

DISTINCT static void recurse(int depth)
{
    if (depth)
        recurse(depth - 1); /* recursing line */
    else
        BURN(0.05);
}

DISTINCT static void read_zeros(void)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    CHECK(zeros >= 0);
    for (double until = thread_seconds() + 0.06; thread_seconds() < until;)
        CHECK(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

DISTINCT static void *help(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    SECT_PHASE("odd \"name\"\n\xff");
    BURN(0.06);
    return unused;
}

int main(void)
{
    pthread_t helper;
    CHECK(pthread_create(&helper, NULL, help, NULL) == 0);
    sect_counter("queue", 2.5);
    sect_phase_begin("outer");
    hot();
    for (int i = 0; i < 2; i++) {
        SECT_PHASE("inner");
        i ? recurse(3) : read_zeros();
    }
    sect_phase_end();
    sect_counter("queue", -7);
    CHECK(pthread_join(helper, NULL) == 0);
    return 0;
}
