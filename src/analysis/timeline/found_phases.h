/* Finds the phases of a program that marks none, from changes in where its samples fall.
 * docs/internals/timeline.md has the method. */
#pragma once

#include "analysis/profile/selection.h"

typedef struct {
    const char *name;     /* After the functions that set it apart. No two are equal. */
    const char *hottest;  /* The function with the most samples of its own, */
    double hottest_share; /* and its part of the phase's cost. */
    double cost;
    uint64_t samples, wall_ns;
    uint32_t count; /* Of its stretches. */
} found_phase;

/* One time that a phase ran. The manual and the JSON call it a stretch. */
typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t phase;
} found_stretch;

/* A uniform run has one phase, and a run without samples has none. */
typedef struct {
    ARRAY(found_phase) phases;      /* In order of first appearance. */
    ARRAY(found_stretch) stretches; /* By time. Between two, there is nothing or no sample. */
    uint64_t shortest_ns;           /* Briefer changes count as part of what surrounds them. */
    arena memory;
} found_phases;

/* Looks at the chosen samples. A `shortest_ns` of 0 asks for one that suits the run. The result
 * points into `names`, which is best opened with SYMBOLS_INLINES. */
found_phases found_phases_in(code_names *names, const selection *chosen, uint64_t shortest_ns);
void found_phases_free(found_phases *found);
