/* Keeps one copy of each string, so that equal strings have equal addresses. A zeroed pool is
 * empty and ready. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

typedef struct {
    arena memory;
    map by_hash;
    ARRAY(const char *) strings;
} string_pool;

/* The pool's copy of `string`, valid until the pool is freed. */
const char *string_pool_intern(string_pool *pool, const char *string);

/* The same, but gives the copy's index in `strings`. */
uint32_t string_pool_number(string_pool *pool, const char *string);

void string_pool_free(string_pool *pool);
