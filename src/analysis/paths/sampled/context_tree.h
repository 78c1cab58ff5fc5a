/* The tree of calling contexts, from which the steps of a recording's paths are chosen. */
#pragma once

#include "analysis/profile/code_names.h"
#include "base/map.h"

#define CONTEXT_BREAK 0U

typedef struct {
    const symbols_function *function;
    uint32_t caller;    /* A context with a lower number, or 0. */
    bool is_self;       /* The caller's own code, with the caller's function. */
    const char *call;   /* The library function in which it ends, or NULL. */
    const char *wait;   /* The reason for which it waits, or NULL. */
    uint64_t site;      /* Its first line in its caller, or else its lowest address. */
    bool is_in_a_cycle; /* It is split into stages, though the program leaves it and comes back. */
} calling_context;

typedef struct {
    ARRAY(calling_context) contexts; /* The first is the root, which has no function. */
    map by_caller, variants;
} context_tree;

/* Replaces each stack with a leaf of the tree, and RECORDING_NONE with CONTEXT_BREAK. With
 * `innermost`, a context is just the function that was running. */
context_tree context_tree_of(code_names *names, uint32_t *stacks, size_t count, bool innermost);
void context_tree_free(context_tree *tree);

/* A context like that one, but for its `call` and `wait`. Equal strings must be equal pointers. */
uint32_t context_tree_variant(context_tree *tree, uint32_t context, const char *call,
                              const char *wait);
