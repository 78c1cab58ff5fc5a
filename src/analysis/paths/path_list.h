/* The result of a search: paths, and where they occur. A zeroed list is empty and ready. */
#pragma once

#include "analysis/paths/sequence.h"

enum { PATH_COSTS = 8 };

/* The occurrences of a path in one thread. */
typedef struct {
    uint32_t thread;           /* An index into the sequence's `threads`. */
    const uint32_t *positions; /* Rising. Each covers the path's `length` elements. */
    uint32_t count;
    uint64_t times;           /* How often it ran: `count`, or the turns of an event loop. */
    uint64_t weight;          /* The total of all these occurrences. */
    uint64_t gaps;            /* Elements between each and the next, summed. */
    double costs[PATH_COSTS]; /* Initially zero. A front end may add its own sums here. */
} path_part;

typedef struct {
    const uint32_t *steps; /* Symbols, in the sequence's own memory. */
    uint32_t length;
    uint32_t *positions; /* In all threads, rising. */
    uint32_t count;
    uint64_t weight;
    path_part *parts; /* By thread; at least one. */
    uint32_t part_count;
} path;

typedef struct {
    ARRAY(path) paths;
    uint64_t left_out; /* How many more paths the limit cut off, if known. */
} path_list;

/* Adds a path, taking ownership of `positions`: at least one, in rising order, from malloc(). */
void path_list_adopt(path_list *list, const sequence *run, uint32_t length, uint32_t *positions,
                     uint32_t count);

/* Drops all but the first `limit`. */
void path_list_keep(path_list *list, size_t limit);

/* The weight of the elements that lie in any occurrence. */
uint64_t path_list_covered(const path_list *list, const sequence *run);

void path_list_free(path_list *list);

/* The sum of a path's parts over all threads. `thread` is the first part's. */
path_part path_total(const path *whole);

/* The mean number of elements between an occurrence and the next in its thread, or NAN. Where they
 * overlap, there are none. */
double path_reuse_distance(const path_part *parts, uint32_t part_count);

/* Iterates over one thread's occurrences of hot paths, in the order that they ran; they never
 * overlap. A second pass over the run uses it to add costs. */
typedef struct {
    uint32_t position, length;
    uint32_t path;   /* An index of the list. */
    path_part *part; /* NULL after the last. */
} path_occurrence;

typedef struct {
    path_list *list;
    struct path_place *places; /* One for each path. */
} path_walk;

path_walk path_walk_start(path_list *list, uint32_t thread);
path_occurrence path_walk_next(path_walk *walk);
void path_walk_free(path_walk *walk);
