/* Estimates which phases of two programs would share a machine well, from what each used when it
 * was recorded. docs/internals/timeline.md has the model. */
#pragma once

#include "analysis/profile/selection.h"

enum { SHARING_MAX_PHASES = 64 };

typedef enum {
    RESOURCE_CPU,
    RESOURCE_CACHE,
    RESOURCE_FAULTS,
    RESOURCE_DISK,
    RESOURCE_KERNEL,
    RESOURCE_COUNT,
} sharing_resource;

typedef struct {
    const char *key;      /* Of its rate in JSON. */
    const char *name;     /* For people. */
    const char *quantity; /* Whose rate, a second, is the demand for it. */
    double heavy;         /* The rate that counts as using it to the full. */
} resource_definition;

extern const resource_definition resource_definitions[RESOURCE_COUNT];

/* What the whole program used while a phase was open. */
typedef struct {
    const char *name;
    uint64_t wall_ns;
    double rates[RESOURCE_COUNT]; /* NAN where nothing counted it. */
} phase_demand;

typedef struct {
    ARRAY(phase_demand) phases; /* The longest first. */
    size_t left_out;            /* Past the limit. */
    bool are_marked;            /* Otherwise they were found. */
    arena memory;
} program_demand;

/* Takes the marked phases, or finds some where there are none. Free `demand` either way. */
bool sharing_measure(program_demand *demand, code_names *names, const selection *chosen,
                     uint64_t shortest_ns, failure *why);
void sharing_free(program_demand *demand);

typedef struct {
    const phase_demand *sides[2];
    double conflict;        /* From 0 to 1, over the resource */
    sharing_resource worst; /* where it is greatest. */
    double slowdown;        /* Of the lighter side, for want of CPUs alone. */
    const char *fit;        /* "good", "fair" or "poor". */
} phase_pair;

typedef ARRAY(phase_pair) phase_pairs;

/* Every pair, the best first. Release the result with array_free(). */
phase_pairs sharing_rank(const program_demand programs[2], double cores);
