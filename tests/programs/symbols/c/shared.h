/* With main.c and other.c: a program that an optimiser turns into every shape of function. The
 * symbol tests compile it in many ways and never run it. */
#pragma once

extern volatile int sink;

static inline __attribute__((always_inline)) int mix(int value)
{
    sink = value;
    return value * 31 + sink;
}

static inline __attribute__((always_inline)) int mix_twice(int value)
{
    return mix(value) ^ mix(value + sink);
}

int other_entry(int count);
__attribute__((cold)) void complain(int value);
