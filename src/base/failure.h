/* An error as a value: one line that names the cause and the remedy. Allocation-free. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[1024];
} failure;

/* Fills `why` and returns false, so that a function can end with `return fail(why, ...)`. */
bool fail(failure *why, const char *format, ...) __attribute__((format(printf, 2, 3)));
