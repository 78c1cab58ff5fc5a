/* Spends 0.2 s and 0.1 s in the C library, on the two marked lines, and 0.05 s in a recursion. */
#include <string.h>

#include "workload.h"

enum { SIZE = 1 << 20, DEPTH = 6 };
static char text[SIZE];

static inline size_t measure(void)
{
    const char *volatile start = text;
    return strlen(start); /* first fault */
}

DISTINCT static void descend(int depth);

DISTINCT static void pass_on(int depth)
{
    descend(depth - 1);
}

DISTINCT static void descend(int depth)
{
    if (depth)
        pass_on(depth);
    else
        BURN(0.05);
}

int main(void)
{
    volatile size_t sink = 0;
    memset(text, 'a', SIZE - 1);
    for (double until = thread_seconds() + 0.2; thread_seconds() < until;)
        for (int i = 0; i < 100; i++)
            sink += measure();
    for (double until = thread_seconds() + 0.1; thread_seconds() < until;)
        for (int i = 0; i < 5000; i++)
            sink += (size_t)snprintf(text, SIZE, "%f", i * 0.37); /* second fault */
    descend(DEPTH);
    return !sink;
}
