#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared.h"

volatile int sink;

/* other.c has a namesake. */
static __attribute__((noinline)) int twin(int value)
{
    return mix_twice(value) + 1;
}

/* Always called with one factor, so gcc clones it. */
static __attribute__((noinline)) int cloned(int value, int factor)
{
    for (int i = 0; i < value; i++)
        sink += i * factor;
    return sink;
}

/* Inlined into main, and kept out of line for its address. */
static inline __attribute__((always_inline)) int both_ways(int value)
{
    sink = value + 3;
    return sink;
}

int (*volatile pointer)(int) = both_ways;

__attribute__((noinline)) int with_cold_part(int value)
{
    if (sink == 42) {
        complain(mix(value));
        complain(sink);
    }
    return twin(value) + sink;
}

int main(int count, char **arguments)
{
    int total = both_ways(count) + cloned(count, 7) + with_cold_part(count) + other_entry(count);
    printf("%d %zu\n", total + pointer(count), strlen(getenv(arguments[0]) ?: ""));
}
