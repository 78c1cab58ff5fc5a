/* The few macros that C lacks. */
#pragma once

#include <sys/param.h> /* MIN, MAX, roundup */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Compiles a function for AVX2 too, and has the loader choose. Arm's vectors need no such choice.
 */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* For a function that only prefetches: gcc sees no effect in it, and would drop its calls. */
#define PREFETCHING inline __attribute__((always_inline))
