/* The few macros that C lacks. */
#pragma once

#include <sys/param.h> /* MIN, MAX, roundup */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
