#include "analysis/profile/stack_fold.h"

stack_fold stack_fold_new(code_names *names, fold_detail detail, fold_child *child, void *context)
{
    return (stack_fold){names, detail, child, context,
                        memory_allocate(names->run->frames.count, sizeof(uint32_t))};
}

static void fold_frame(stack_fold *fold, uint32_t index)
{
    const recording_frame *frame = &fold->names->run->frames.items[index];
    uint32_t node = fold->nodes[frame->caller];
    fold_step step = {.location = frame->location};
    if (fold->detail == FOLD_ADDRESSES) {
        fold->nodes[index] = fold->child(fold->context, node, &step);
        return;
    }
    const symbols_location *named = code_names_location(fold->names, frame->location);
    uint32_t innermost = fold->detail == FOLD_INLINED ? 0 : named->frame_count - 1;
    for (uint32_t i = named->frame_count; i-- > innermost; step.inlined = true) {
        step.frame = &named->frames[i];
        node = fold->child(fold->context, node, &step);
    }
    fold->nodes[index] = node;
}

static bool is_folded(const stack_fold *fold, uint32_t frame)
{
    return frame < NODE_FIRST || fold->nodes[frame];
}

uint32_t stack_fold_one(stack_fold *fold, uint32_t stack)
{
    if (is_folded(fold, stack))
        return fold->nodes[stack];
    const recording_frame *frames = fold->names->run->frames.items;
    ARRAY(uint32_t) callers = {0};
    for (uint32_t at = frames[stack].caller; !is_folded(fold, at); at = frames[at].caller)
        array_push(&callers, at);
    while (callers.count)
        fold_frame(fold, callers.items[--callers.count]);
    array_free(&callers);
    fold_frame(fold, stack);
    return fold->nodes[stack];
}

void stack_fold_mark_callers(const recording *run, bool *wanted)
{
    for (size_t i = run->frames.count; i-- > NODE_FIRST;)
        wanted[run->frames.items[i].caller] |= wanted[i];
}

void stack_fold_all(stack_fold *fold, const bool *wanted)
{
    for (uint32_t i = NODE_FIRST; i < fold->names->run->frames.count; i++)
        if (!wanted || wanted[i])
            fold_frame(fold, i);
}
