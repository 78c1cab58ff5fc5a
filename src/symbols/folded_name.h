/* A linker or a compiler may fold functions with identical code into one, whose samples then belong
 * to any of them. Such code is named "first (folded with second, third)". */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* Whether the first of two symbols at one address is only another name of the second, as
 * __libc_malloc, tc_malloc and PMPI_Send are. Nothing in a file says so, but conventions do. */
bool folded_name_is_alias(const char *symbol, const char *other);

/* `others` are demangled, and get sorted. With none that differs from `name`, gives `name`. */
const char *folded_name_make(arena *memory, const char *name, const char **others, size_t count);

bool folded_name_is(const char *name);

/* Whether `wanted` is among the other names that a folded name lists. C++ parameters may be left
 * out. */
bool folded_name_lists(const char *name, const char *wanted);
