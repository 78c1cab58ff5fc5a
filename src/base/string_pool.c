#include "base/string_pool.h"

#include <string.h>

#include "base/hash.h"

uint32_t string_pool_number(string_pool *pool, const char *string)
{
    size_t length = strlen(string);
    uint64_t hash = hash_bytes(string, length);
    for (uint32_t collisions = 0;; collisions++) {
        uint32_t index = map_intern(&pool->by_hash, collisions, hash, pool->strings.count);
        if (index == pool->strings.count)
            array_push(&pool->strings, arena_copy(&pool->memory, string, length));
        if (strcmp(pool->strings.items[index], string) == 0)
            return index;
    }
}

const char *string_pool_intern(string_pool *pool, const char *string)
{
    uint32_t index = string_pool_number(pool, string);
    return pool->strings.items[index];
}

void string_pool_free(string_pool *pool)
{
    arena_free(&pool->memory);
    map_free(&pool->by_hash);
    array_free(&pool->strings);
}
