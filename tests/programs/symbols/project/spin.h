/* Included by two spellings of its path. */
#pragma once

extern volatile long table[64];

static inline __attribute__((always_inline)) void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        table[i % 64] += i; /* the shared line */
}

void other(long rounds);
