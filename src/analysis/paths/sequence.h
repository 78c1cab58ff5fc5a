/* What the path engine searches: each thread's run as a list of elements, each one a symbol with a
 * weight. A front end fills it, one thread after another:
 *
 *     sequence run = sequence_start();
 *     uint32_t parse = sequence_add_symbol(&run, (sequence_symbol){.label = "parse"});
 *     sequence_begin_thread(&run, (sequence_thread){.tid = 42, .name = "worker"});
 *     if (!sequence_append(&run, parse, 120)) ...
 *     sequence_finish(&run);
 *
 * A position is an index of `elements`. Users see it less the `start` of its thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

/* No path crosses this symbol. It ends each thread, and stands where a filter left something out.
 */
#define SEQUENCE_BREAK 0U

/* The most elements in all threads together. Positions must fit in 31 bits. */
#define SEQUENCE_LIMIT 1000000000U

/* Its strings must outlive the sequence; see `memory`. */
typedef struct {
    const char *label; /* A step as JSON shows it and --pattern names it. No two are equal. */
    const char *function, *module, *file; /* Or NULL. */
    uint32_t line;                        /* Or 0. */
    bool is_loop;      /* An element may stand for many turns, so it is a path by itself. */
    const char *brief; /* Its name in a path's summary, if not the function; or NULL. */
    bool is_poll;      /* An event loop waits for work in it. */
} sequence_symbol;

typedef struct {
    int32_t pid, tid; /* 0 in text. */
    const char *name;
    uint32_t process, thread; /* The front end's own numbers. */
    uint32_t start, length;   /* Set here. The break that ends it is not counted. */
    /* If not 0, its elements up to the first break are an event loop, which went round so often. */
    uint64_t turns;
} sequence_thread;

typedef struct {
    ARRAY(uint32_t) elements;
    ARRAY(sequence_symbol) symbols; /* The first is SEQUENCE_BREAK. */
    ARRAY(sequence_thread) threads;
    uint32_t break_count;
    uint64_t total_weight; /* Instructions, samples or tokens. */
    arena memory;

    /* See sequence_weight(). All are empty while every element weighs 1. */
    ARRAY(uint16_t) weights;
    ARRAY(uint64_t) large_weights;
    map large_by_position;
    ARRAY(uint64_t) checkpoints;
} sequence;

sequence sequence_start(void);
void sequence_free(sequence *run);

/* Before the first element: sets memory aside for about so many. The search reads at random, and
 * only what is allocated at once gets huge pages. */
void sequence_reserve(sequence *run, size_t count);

/* Returns the new symbol's number, from 1. Until the search begins, the front end may edit it in
 * `symbols`. */
uint32_t sequence_add_symbol(sequence *run, sequence_symbol symbol);

void sequence_begin_thread(sequence *run, sequence_thread thread);

/* Adds to the last thread. False at SEQUENCE_LIMIT. A break has no weight. */
bool sequence_append(sequence *run, uint32_t symbol, uint64_t weight);

/* Adds to the weight of the last element, which is how a loop or a run is compacted. */
void sequence_weigh_last(sequence *run, uint64_t more);

/* Ends the last thread. Only then may the sequence be searched or weighed. */
void sequence_finish(sequence *run);

/* The total weight of `length` elements, in constant time. Measured from a thread's `start`, it
 * serves as that thread's clock. */
uint64_t sequence_weight(const sequence *run, uint32_t position, uint32_t length);

/* An upper bound on sequence_weight() that is cheaper to compute. */
uint64_t sequence_weight_bound(const sequence *run, uint32_t position, uint32_t length);

/* The number of elements that are not breaks. */
static inline uint64_t sequence_step_count(const sequence *run)
{
    return run->elements.count - run->break_count;
}

/* The index of the thread that holds a position. */
uint32_t sequence_thread_at(const sequence *run, uint32_t position);
