/* Gives each stage of a recording a symbol of the sequence, with a name of its own. */
#pragma once

#include "analysis/paths/sampled/context_tree.h"
#include "analysis/paths/sampled/jitter.h"
#include "analysis/paths/sequence.h"
#include "base/string_pool.h"

/* Start from one with the first three set. */
typedef struct {
    sequence *run;
    const context_tree *tree;
    const jitter_stage *stages; /* For each context. */

    ARRAY(uint32_t) symbols; /* For each stage, or 0 so far. */
    string_pool labels;
} step_names;

/* The symbol's strings are in the sequence's memory. */
uint32_t step_names_symbol(step_names *naming, uint32_t stage);
void step_names_free(step_names *naming);
