/* The set is a series of hash tables, each four times the size of the one before. An address goes
 * into the first table whose bucket has room, so nothing ever moves. */
#include "heap/live_set.h"

#include "base/hash.h"

enum {
    SLOTS = 8,             /* The addresses of a bucket fill a cache line. */
    FIRST_BUCKET_BITS = 8, /* 48K, which holds the samples of a heap of about 100M. */
    TABLES = 11,           /* The last has two billion slots. */
};

typedef struct {
    _Atomic uint64_t addresses[SLOTS];
    live_block blocks[SLOTS];
} bucket;

_Atomic uint8_t live_set_counts[1 << 16];
static bucket *_Atomic tables[TABLES];

static unsigned bucket_bits(unsigned table)
{
    return FIRST_BUCKET_BITS + 2 * table;
}

static bucket *bucket_of(unsigned table, uint64_t address)
{
    return &tables[table][hash_mix(address) >> (64 - bucket_bits(table))];
}

static void change_count(uint64_t address, int change)
{
    _Atomic uint8_t *count = live_set_count(address);
    for (uint8_t old = *count;
         old < UINT8_MAX && !atomic_compare_exchange_weak(count, &old, old + change);)
        continue;
}

bool live_set_add(uint64_t address, live_block block, void *(*allocate_pages)(size_t size))
{
    for (unsigned table = 0; table < TABLES; table++) {
        /* If two threads race, one's pages are never touched, and take no memory. */
        if (!tables[table])
            atomic_compare_exchange_strong(&tables[table], &(bucket *){NULL},
                                           allocate_pages(sizeof(bucket) << bucket_bits(table)));
        if (!tables[table])
            return false;
        bucket *home = bucket_of(table, address);
        for (unsigned slot = 0; slot < SLOTS; slot++) {
            if (home->addresses[slot] ||
                !atomic_compare_exchange_strong(&home->addresses[slot], &(uint64_t){0}, address))
                continue;
            home->blocks[slot] = block;
            change_count(address, 1);
            return true;
        }
    }
    return false;
}

bool live_set_take(uint64_t address, live_block *block)
{
    if (!address || !*live_set_count(address))
        return false;
    for (unsigned table = 0; table < TABLES && tables[table]; table++) {
        bucket *home = bucket_of(table, address);
        for (unsigned slot = 0; slot < SLOTS; slot++) {
            if (home->addresses[slot] != address)
                continue;
            *block = home->blocks[slot];
            atomic_store_explicit(&home->addresses[slot], 0, memory_order_release);
            change_count(address, -1);
            return true;
        }
    }
    return false;
}
