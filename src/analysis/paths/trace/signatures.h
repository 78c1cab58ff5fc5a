/* Measures what hot paths cost, in a further pass over the trace, with its simulated misses. A
 * signature is the vector of costs of a path or a step. */
#pragma once

#include "analysis/paths/path_list.h"
#include "analysis/paths/trace/miss_stream.h"
#include "analysis/paths/trace/reduced.h"

/* The parts of a signature, which are also the `costs` of a path_part. The misses are simulated. */
typedef enum {
    SIGNATURE_INSTRUCTIONS,
    SIGNATURE_ACCESSES,
    SIGNATURE_D1_MISSES,
    SIGNATURE_I1_MISSES,
    SIGNATURE_LL_MISSES,
    SIGNATURE_ROUNDS, /* How often steps began, before loops were compacted. */
    SIGNATURE_PARTS,
} signature_part;

typedef struct {
    double parts[SIGNATURE_PARTS];
} signature;

/* A simple cost model over a signature. Its unit of energy is one access to the first-level data
 * cache. */
double signature_cycles(const double *parts);
double signature_energy(const double *parts);

typedef struct {
    /* For each path, and in it for each part, the sum over occurrences for each step. What a
     * function runs after a call has returned goes to its own latest step. One more signature
     * follows the last step's: that of functions that were entered before the occurrence began. */
    signature **steps;

    /* For each path, if asked for: pairs of where an occurrence begins and ends, by the clock of
     * its process, in the order of `positions`. */
    uint64_t **spans;
    arena memory;
} path_signatures;

typedef struct {
    miss_stream *misses; /* Of the same trace, with none taken yet. */
    bool with_spans;
} signature_query;

/* Also sets the `costs` of the paths' parts. Free `result` either way. */
bool signatures_measure(path_signatures *result, path_list *hot, const reduced_trace *reduced,
                        replay_source *source, const signature_query *query, failure *why);

/* Adds to `sum` a step's signature in one of a path's parts. */
void signatures_add_step(const path_signatures *measured, const path_list *hot, size_t index,
                         uint32_t part, uint32_t step, double *sum);

void signatures_free(path_signatures *result);
