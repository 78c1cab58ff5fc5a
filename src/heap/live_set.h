/* The logged blocks that have not been freed, by address. Lock-free; but only the thread that owns
 * a block may add or take it, as only that thread may free it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t serial;
    uint64_t size; /* What was last asked for, which a small resize changes unlogged. */
} live_block;

/* How many of the set's addresses have each hash. A count that reaches its limit stays there. */
extern __attribute__((visibility("hidden"))) _Atomic uint8_t live_set_counts[1 << 16];

/* Neighbouring blocks get neighbouring counts, so these are cached as well as the heap is. */
static inline _Atomic uint8_t *live_set_count(uint64_t address)
{
    return &live_set_counts[(uint16_t)(address >> 4 ^ address >> 20)];
}

/* All that most calls of free() pay. */
static inline bool live_set_may_have(const void *block)
{
    return __builtin_expect(
        atomic_load_explicit(live_set_count((uint64_t)block), memory_order_relaxed), false);
}

/* `address` is not 0, and not in the set. Returns false if there is no memory. */
bool live_set_add(uint64_t address, live_block block, void *(*allocate_pages)(size_t size));

/* Removes the block. Returns false if the set does not have it. */
bool live_set_take(uint64_t address, live_block *block);
