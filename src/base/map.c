#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"

struct map_slot {
    uint64_t key;
    uint32_t group;
    uint32_t value_plus_one; /* 0 in a free slot, so that it reads as MAP_ABSENT. */
};

static inline size_t hash_of(uint32_t group, uint64_t key)
{
    return hash_mix(key + group * 0x9e3779b97f4a7c15);
}

static inline struct map_slot *slot_for(const map *table, uint32_t group, uint64_t key)
{
    for (size_t at = hash_of(group, key);; at++) {
        struct map_slot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value_plus_one || (slot->key == key && slot->group == group))
            return slot;
    }
}

static void grow(map *table)
{
    map old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 16;
    table->slots = memory_allocate(table->capacity, sizeof *table->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value_plus_one)
            *slot_for(table, old.slots[i].group, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t map_get(const map *table, uint32_t group, uint64_t key)
{
    return table->count ? slot_for(table, group, key)->value_plus_one - 1 : MAP_ABSENT;
}

uint32_t map_intern(map *table, uint32_t group, uint64_t key, uint32_t fresh)
{
    if (table->count >= table->capacity / 2)
        grow(table);
    struct map_slot *slot = slot_for(table, group, key);
    if (!slot->value_plus_one) {
        *slot = (struct map_slot){.key = key, .group = group, .value_plus_one = fresh + 1};
        table->count++;
    }
    return slot->value_plus_one - 1;
}

void map_prefetch(const map *table, uint32_t group, uint64_t key)
{
    if (table->count)
        __builtin_prefetch(&table->slots[hash_of(group, key) & (table->capacity - 1)]);
}

void map_free(map *table)
{
    free(table->slots);
    *table = (map){0};
}
