/* Accesses that no compiler may add, drop or merge, so that their counts are known. */
#pragma once

#define WRITE(place) (*(volatile __typeof__(place) *)&(place) = 0)
#define READ(place) ((void)sink((long)*(volatile __typeof__(place) *)&(place)))

/* Valgrind drops a load whose value is never used. */
#define sink(value) __extension__({ __asm__ volatile("" : : "r"(value)); })
#define REPEAT(count) for (int i = 0; i < (count); i++)
#define KEPT __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
