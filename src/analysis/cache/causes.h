/* Classifies a cache's misses as cold, capacity or conflict, by simulating a fully associative LRU
 * cache of the same size beside it. */
#pragma once

#include "analysis/cache/cache.h"
#include "analysis/cache/line_index.h"
#include "base/array.h"

typedef enum {
    CAUSE_NONE,     /* It hit. */
    CAUSE_COLD,     /* The line was never used before. */
    CAUSE_CAPACITY, /* The fully associative cache misses too. */
    CAUSE_CONFLICT, /* The fully associative cache hits. */
} miss_cause;

/* The fully associative cache holds the lines that were last touched at `oldest` or later, so a hit
 * only notes the time. To find whom to evict, its lines are sorted by time now and then. In that
 * order, the first that has not been touched since is the least recent of all. */
typedef struct {
    uint64_t oldest;
    uint64_t *slot_times; /* For each slot of the real cache, when it was last touched. */
    uint32_t *slot_lines; /* The same: the number of its line plus 1, or 0. */
    line_index lines;
    ARRAY(uint64_t) line_times; /* By number: a time, 0 for never, or the slot and a mark. */
    ARRAY(struct held_line) held, sorting;
    size_t capacity, next_victim; /* In `held`. */
} miss_causes;

miss_causes *causes_new(cache_shape shape);
void causes_free(miss_causes *causes);

/* Call this or causes_note_hit() for every touch of the real cache. `now` is above 0, and grows
 * from touch to touch. */
miss_cause causes_of_miss(miss_causes *causes, uint64_t line, uint32_t slot, uint64_t now);

/* Asks the host for the memory that a miss of this line will soon need. */
static PREFETCHING void causes_prefetch(const miss_causes *causes, uint64_t line)
{
    uint32_t number = line_index_guess(&causes->lines, line);
    if (number < causes->line_times.count)
        __builtin_prefetch(&causes->line_times.items[number]);
}

/* Brings the line of a slot into the fully associative cache. */
void causes_admit(miss_causes *causes, uint32_t slot, uint64_t now);

static inline void causes_note_hit(miss_causes *causes, uint32_t slot, uint64_t now)
{
    if (__builtin_expect(causes->slot_times[slot] < causes->oldest, false))
        causes_admit(causes, slot, now);
    causes->slot_times[slot] = now;
}
