#include "analysis/paths/sampled/context_tree.h"

#include "analysis/profile/stack_fold.h"
#include "analysis/profile/trimmed_stacks.h"

typedef struct {
    code_names *names;
    context_tree tree;
} builder;

static uint32_t intern(context_tree *tree, map *known, uint32_t group, uint64_t key,
                       calling_context fresh)
{
    uint32_t found = map_intern(known, group, key, (uint32_t)tree->contexts.count);
    if (found == tree->contexts.count)
        array_push(&tree->contexts, fresh);
    return found;
}

static uint32_t callee_of(context_tree *tree, uint32_t caller, const symbols_function *function)
{
    return intern(tree, &tree->by_caller, caller, function->index,
                  (calling_context){function, caller, .site = UINT64_MAX});
}

/* The complement of a pointer is no function's index. */
static uint32_t leaf_of(context_tree *tree, uint32_t caller, const char *call)
{
    calling_context leaf = {tree->contexts.items[caller].function, caller, true, call,
                            .site = UINT64_MAX};
    return intern(tree, &tree->by_caller, caller, ~(uint64_t)(uintptr_t)call, leaf);
}

static uint32_t enter_callee(void *context, uint32_t caller, const fold_step *step)
{
    return callee_of(&((builder *)context)->tree, caller, step->frame->function);
}

static uint32_t enter_innermost(void *context, uint32_t caller, const fold_step *step)
{
    (void)caller;
    builder *self = context;
    return callee_of(&self->tree, 0,
                     code_names_location(self->names, step->location)->frames->function);
}

/* The site is in the function that lies `depth` inlined calls out from the frame's innermost. */
static void note_site(builder *self, uint32_t context, uint32_t frame, uint32_t depth)
{
    if (frame < NODE_FIRST)
        return;
    const recording *run = self->names->run;
    uint32_t location = run->frames.items[frame].location;
    uint64_t line = code_names_location(self->names, location)->frames[depth].line;
    uint64_t *site = &self->tree.contexts.items[context].site;
    *site = MIN(*site, line ?: run->locations.items[location].address);
}

static void note_sites(builder *self, const uint32_t *nodes)
{
    const recording *run = self->names->run;
    const calling_context *contexts = self->tree.contexts.items;
    for (uint32_t frame = NODE_FIRST; frame < run->frames.count; frame++) {
        uint32_t caller = run->frames.items[frame].caller, at = nodes[frame];
        for (uint32_t depth = 1; contexts[at].caller != nodes[caller]; at = contexts[at].caller)
            note_site(self, at, frame, depth++);
        note_site(self, at, caller, 0);
    }
}

context_tree context_tree_of(code_names *names, uint32_t *stacks, size_t count, bool innermost)
{
    builder self = {.names = names};
    array_push(&self.tree.contexts, (calling_context){0});
    stack_fold fold = innermost ? stack_fold_new(names, FOLD_ADDRESSES, enter_innermost, &self)
                                : stack_fold_new(names, FOLD_INLINED, enter_callee, &self);
    stack_fold_all(&fold, NULL);
    if (!innermost)
        note_sites(&self, fold.nodes);
    for (size_t i = 0; i < count; i++) {
        uint32_t stack = stacks[i];
        stacks[i] = stack == RECORDING_NONE ? CONTEXT_BREAK : fold.nodes[stack];
        if (stacks[i] == CONTEXT_BREAK || innermost)
            continue;
        stacks[i] = leaf_of(&self.tree, stacks[i], trimmed_stacks_call(names, stack));
        note_site(&self, stacks[i], stack, 0);
    }
    free(fold.nodes);
    return self.tree;
}

void context_tree_free(context_tree *tree)
{
    array_free(&tree->contexts);
    map_free(&tree->by_caller);
    map_free(&tree->variants);
}

/* It changes one field at a time, so that each step has a pointer for its key. */
uint32_t context_tree_variant(context_tree *tree, uint32_t context, const char *call,
                              const char *wait)
{
    calling_context changed = tree->contexts.items[context];
    if (changed.call != call) {
        changed.call = call;
        context = intern(tree, &tree->variants, context, (uintptr_t)call, changed);
    }
    if (changed.wait != wait) {
        changed.wait = wait;
        context = intern(tree, &tree->variants, context, ~(uint64_t)(uintptr_t)wait, changed);
    }
    return context;
}
