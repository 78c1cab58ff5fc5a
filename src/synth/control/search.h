/* Solves one slice's targets: starts from the nearest case, tries mixes until the regulator has
 * settled, and keeps the result as a case. */
#pragma once

#include "synth/control/cases.h"
#include "synth/control/regulator.h"

typedef struct {
    const plant *model;
    double tolerance, reach;
    unsigned max_tries;
    case_base *cases; /* Or NULL. */

    /* Plays or simulates the amounts, and returns the measured metrics. */
    metric_values (*try)(void *context, const double amounts[GENERATOR_COUNT]);
    /* Called when the last try is the best so far. May be NULL. */
    void (*prefer)(void *context);
    void *context;
} search;

typedef struct {
    double amounts[GENERATOR_COUNT];
    metric_values measured;
    metric_set out_of_reach;
    unsigned tries;
    bool reused_case, replaced_case;
} solution;

solution search_solve(const search *self, const metric_values *targets);
