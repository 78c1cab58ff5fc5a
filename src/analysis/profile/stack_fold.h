/* Folds a recording's stacks into a tree of the caller's own: of functions, lines, modules or
 * whatever else. The caller says which node is the child of a node for one step of a stack, and
 * this asks once for each frame, callers first. Node 0 is the root. */
#pragma once

#include "analysis/profile/code_names.h"

typedef enum {
    FOLD_ADDRESSES, /* One step for each frame. No name is looked up. */
    FOLD_OUTERMOST, /* One step for each frame, for the function that holds its address. */
    FOLD_INLINED,   /* That, and one more for each function that was inlined there. */
} fold_detail;

typedef struct {
    uint32_t location;          /* The recording's. */
    const symbols_frame *frame; /* NULL for FOLD_ADDRESSES. */
    bool inlined;
} fold_step;

/* Returns a node other than the root. */
typedef uint32_t fold_child(void *context, uint32_t parent, const fold_step *step);

typedef struct {
    code_names *names;
    fold_detail detail;
    fold_child *child;
    void *context;
    /* For each of the recording's frames, the node of its last step; or 0 so far. Set that of
     * NODE_CUT to give stacks that were cut a node of their own. Release it with free(). */
    uint32_t *nodes;
} stack_fold;

stack_fold stack_fold_new(code_names *names, fold_detail detail, fold_child *child, void *context);

/* Folds one stack, as far as that has not been done, and returns its node. */
uint32_t stack_fold_one(stack_fold *fold, uint32_t stack);

/* Takes a flag for each of the recording's frames, and sets it for the callers of those that have
 * it. */
void stack_fold_mark_callers(const recording *run, bool *wanted);

/* Folds the frames that are `wanted`, or all for NULL. Their callers must be wanted too. */
void stack_fold_all(stack_fold *fold, const bool *wanted);
