/* Runs one process's batches through a hierarchy of caches, and lists the misses. */
#pragma once

#include "analysis/cache/causes.h"
#include "analysis/trace/trace.h"

typedef struct simulator simulator;

/* Each optional analysis slows the simulation. */
typedef struct {
    cache_setup caches;
    bool with_causes; /* Otherwise every miss has CAUSE_COLD, and `used_bytes` is 0. */
    bool with_branches;
} simulator_options;

typedef enum { MISS_FETCH, MISS_READ, MISS_WRITE, MISS_BRANCH } miss_kind;

/* One line that a first-level cache lacked, or a mispredicted branch. An access or instruction that
 * straddles two lines may bring two, and then counts once in each cache. */
typedef struct {
    uint32_t execution;   /* In the batch. */
    uint32_t position;    /* In the batch's addresses. Of a fetch, its block's first. */
    uint16_t instruction; /* In the block. */
    uint8_t kind;         /* miss_kind */
    /* Each is a miss_cause, or CAUSE_NONE where this is not to be counted as a miss. */
    uint8_t first_level, last_level;
    uint32_t last_slot;
    uint64_t last_line, last_evicted; /* In the last level; the second may be CACHE_NO_LINE. */

    /* Of reads and writes. */
    uint16_t used_bytes; /* Of the evicted line, since it was fetched. */
    uint32_t slot;
    uint64_t line, evicted; /* As in cache_result. */
} simulated_miss;

typedef struct {
    const simulated_miss *items;
    size_t count;
} simulated_misses;

simulator *simulator_new(const simulator_options *options);
void simulator_free(simulator *self);

/* Returns the misses in order of execution, with fetches before data in each. Valid until the next
 * call. */
simulated_misses simulator_run(simulator *self, const trace_batch *batch);

/* In place of simulator_run(), for a caller with data and last-level caches of its own: gives every
 * line that the instruction cache lacked, with the address in `last_line`. */
simulated_misses simulator_run_code(simulator *self, const trace_batch *batch);

/* How many bytes have been used of the line that a slot of the data cache now holds. */
uint32_t simulator_used_bytes(const simulator *self, uint32_t slot);

static inline bool simulator_is_branch(const trace_block *block)
{
    return block->jump == TRACE_JUMP_TAKEN || block->jump == TRACE_JUMP_NOT_TAKEN ||
           block->jump == TRACE_JUMP_INDIRECT || block->jump == TRACE_JUMP_INDIRECT_CALL;
}
