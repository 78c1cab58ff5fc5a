/* Keeps the call stack correct through longjmp, exceptions and stack switches. A frame that is left
 * without a return may belong to a coroutine that will resume, so its stack is saved ("parked"),
 * keyed by the stack pointer with which it would resume. */
#include "base/macros.h"
#include "tracer/packer/process.h"

void frames_mark_stale(packed_thread *thread, size_t shared_depth)
{
    thread->shared_depth =
        thread->has_stale_frames ? MIN(thread->shared_depth, shared_depth) : shared_depth;
    thread->has_stale_frames = true;
}

static bool is_on_own_stack(const packed_thread *thread, uint64_t address)
{
    return address >= thread->stack_start && address <= thread->stack_end;
}

void frames_irregular_call(packed_thread *thread, call_frame frame)
{
    call_stack *stack = &thread->stack;
    while (stack->count > 1 && stack->items[stack->count - 1].cfa <= frame.cfa)
        stack->count--;
    frames_mark_stale(thread, stack->count);
    if (stack->count < thread->function_depth)
        thread->function_depth = 0;
    array_push(stack, frame);
}

static void park(packed_process *process, const packed_thread *thread)
{
    const call_stack *stack = &thread->stack;
    if (stack->count == 1)
        return;
    uint32_t fresh = (uint32_t)process->parked.count;
    uint32_t index =
        map_intern(&process->parked_by_cfa, 0, stack->items[stack->count - 1].cfa, fresh);
    if (index == fresh)
        array_push(&process->parked, (parked_stack){0});
    parked_stack *copy = &process->parked.items[index];
    copy->function_depth = thread->function_depth;
    copy->stack.count = 0;
    array_append(&copy->stack, stack->items, stack->count);
}

static bool resume(packed_process *process, packed_thread *thread)
{
    uint32_t index = map_get(&process->parked_by_cfa, 0, thread->stack_pointer);
    if (index == MAP_ABSENT || !process->parked.items[index].stack.count)
        return false;
    park(process, thread);
    parked_stack *found = &process->parked.items[index];
    call_stack left = thread->stack;
    thread->stack = found->stack;
    thread->stack.count--;
    thread->function_depth = found->function_depth;
    found->stack = left;
    found->stack.count = 0;
    frames_mark_stale(thread, 1);
    return true;
}

/* The frames that are still open when the stack pointer has come to no frame's edge. */
static size_t surviving_depth(const packed_thread *thread)
{
    const call_stack *stack = &thread->stack;
    size_t depth = is_on_own_stack(thread, thread->stack_pointer) ? stack->count : 1;
    while (depth > 1 && (stack->items[depth - 1].cfa <= thread->stack_pointer ||
                         !is_on_own_stack(thread, stack->items[depth - 1].cfa)))
        depth--;
    return depth;
}

void frames_irregular_exit(packed_process *process, packed_thread *thread, bool is_return)
{
    call_stack *stack = &thread->stack;
    if (is_return) /* The reader has popped a frame. */
        frames_mark_stale(thread, MAX(stack->count - 1, 1));
    size_t depth = stack->count - 1;
    while (depth && stack->items[depth].cfa != thread->stack_pointer)
        depth--;
    if (!depth && resume(process, thread))
        return;
    if (!depth && (depth = surviving_depth(thread)) < stack->count)
        park(process, thread);
    if (depth < stack->count)
        frames_mark_stale(thread, depth);
    stack->count = depth;
}
