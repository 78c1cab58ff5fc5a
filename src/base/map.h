/* A hash map from a pair of integers to an index. A zeroed map is empty and ready. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

typedef struct {
    struct map_slot *slots;
    size_t count, capacity;
} map;

/* The key's value, or MAP_ABSENT. */
uint32_t map_get(const map *table, uint32_t group, uint64_t key);

/* The key's value, after adding the key with `fresh` if it was absent. To number distinct keys,
 * pass the count so far: the result equals it exactly when the key is new. */
uint32_t map_intern(map *table, uint32_t group, uint64_t key, uint32_t fresh);

/* Asks for the memory that looking up this key will soon need. */
void map_prefetch(const map *table, uint32_t group, uint64_t key);

void map_free(map *table);
