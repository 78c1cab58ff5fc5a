/* Carries one process's steps to a second thread, which works on them while the next are read. They
 * travel in parcels of many. */
#pragma once

#include "analysis/memory/replay.h"
#include "analysis/memory/simulator.h"

typedef struct {
    size_t end; /* In the parcel's executions. */
    uint32_t tag;
} parcel_step;

/* What a tag means is up to the queue's owner. */
typedef struct {
    ARRAY(trace_execution) executions;
    ARRAY(const bool *) chosen_instructions; /* Empty for all. */
    ARRAY(const shown_code *) callers;       /* Empty if no code is hidden. */
    ARRAY(uint64_t) addresses;
    ARRAY(trace_access) accesses; /* Each has a tag in place of its index. */
    ARRAY(variables_hit) hits;    /* The owner may add these. */
    ARRAY(parcel_step) steps;
    size_t tag_limit; /* The owner may set it above all the rows or fields so far. */
    ARRAY(simulated_miss) code_misses; /* The second thread may add these, for count_code(). */
} parcel;

static inline trace_batch parcel_batch(const parcel *whole)
{
    return (trace_batch){whole->executions.items,
                         whole->executions.count,
                         whole->addresses.items,
                         whole->addresses.count,
                         0,
                         whole->accesses.items};
}

/* A fetch that missed or a mispredicted branch, of an instruction that the filter takes. */
typedef struct {
    const simulated_miss *miss;
    const trace_block *block;
    const shown_code *caller; /* Or NULL. */
    uint32_t step_tag;
} code_miss;

typedef struct {
    void (*work)(void *context, parcel *next); /* On the second thread, in order. */
    void *work_context;
    void (*count_code)(void *context, const code_miss *found); /* On the owner's thread. */
    void *code_context;
} parcel_handlers;

typedef struct parcel_queue parcel_queue;

parcel_queue *parcels_open(parcel_handlers handlers);

/* Copies a step into a parcel, and gives that. The caller then tags the last accesses in it, and
 * calls parcels_end_step(). */
parcel *parcels_add_step(parcel_queue *queue, const replay_step *step);
void parcels_end_step(parcel_queue *queue, const replay_step *step, uint32_t tag);

/* Finishes the work. Call it while the process's reader is still open. */
void parcels_close(parcel_queue *queue);
