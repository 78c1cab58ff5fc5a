/* Attributes a batch's accesses to variables. Most accesses touch what their instruction touched
 * last time, and those cost two comparisons. */
#include "analysis/variables/tracker.h"
#include "base/macros.h"

static void enter_frames(variables_tracker *tracker, size_t execution)
{
    const trace_stack *stack = tracker->stack = trace_stack_at(tracker->reader, execution);
    const trace_frame *running =
        stack->depth ? &stack->frames[stack->depth - 1] : &(trace_frame){0};
    tracker->frames_version += running->serial != tracker->serial;
    tracker->serial = running->serial;
    tracker->cfa = running->cfa;
}

static void enter_batch(variables_tracker *tracker, const trace_event *event)
{
    const trace_block *last = event->batch.executions[event->batch.count - 1].block;
    tracker->thread = event->thread;
    tracker->frames_version++;
    *array_slot(&tracker->last_places, event->thread->index) =
        (trace_place){last->module, last->end - 1};
}

/* Revalidates a cached answer in a caller's frame: after other calls and returns, that frame may
 * still be at the same call. */
static bool renew_caller(const variables_tracker *tracker, cached_access *memory)
{
    const trace_stack *stack =
        memory->owner == tracker->thread ? tracker->stack : &memory->owner->stack;
    if (memory->owner->has_ended || memory->frame + 1 >= stack->depth ||
        stack->frames[memory->frame].cfa != memory->cfa ||
        stack->frames[memory->frame + 1].caller.address != memory->resumes_at)
        return false;
    memory->expected = tracker->frames_version;
    return true;
}

static void make_room(variables_tracker *tracker, size_t count)
{
    char *storage = memory_allocate(count + 1, sizeof(cached_access));
    void *aligned = storage + (-(uintptr_t)storage & (_Alignof(cached_access) - 1));
    if (tracker->access_count)
        memcpy(aligned, tracker->accesses, tracker->access_count * sizeof(cached_access));
    free(tracker->access_storage);
    tracker->access_storage = storage;
    tracker->accesses = aligned;
    tracker->access_count = count;
}

static __attribute__((noinline)) cached_access *recall_slowly(variables_tracker *tracker,
                                                              const trace_execution *execution,
                                                              const trace_access *access,
                                                              uint64_t address)
{
    if (access->index >= tracker->access_count)
        make_room(tracker, 2 * (size_t)access->index + 1);
    cached_access *memory = &tracker->accesses[access->index];
    if (!memory->is_in_caller || address - memory->low >= memory->span ||
        !renew_caller(tracker, memory))
        tracker_look_up(tracker, execution, access, address, memory);
    return memory;
}

/* Returns the cached answer for an access, looking it up again if it is stale. Also turns `address`
 * into the offset in the variable. */
static inline cached_access *recall(variables_tracker *tracker, const trace_execution *execution,
                                    const trace_access *access, uint64_t *address)
{
    cached_access *memory;
    if (__builtin_expect(access->index < tracker->access_count, true)) {
        memory = &tracker->accesses[access->index];
        uint64_t relative = *address - (tracker->cfa & memory->frame_mask);
        if (__builtin_expect(relative - memory->low < memory->span, true) &&
            __builtin_expect(*memory->guard == memory->expected, true)) {
            *address = relative - memory->origin;
            return memory;
        }
    }
    memory = recall_slowly(tracker, execution, access, *address);
    *address -= (tracker->cfa & memory->frame_mask) + memory->origin;
    return memory;
}

static inline bool has_same_field(const cached_access *memory, uint64_t offset)
{
    if (memory->has_one_field)
        return true;
    offset -= memory->field_low;
    uint32_t remainder = (unsigned __int128)(memory->inverse * offset) * memory->period >> 64;
    return offset < memory->field_span && remainder - memory->phase < memory->width;
}

static inline __attribute__((always_inline)) void
attribute(variables_tracker *tracker, const trace_batch *batch, bool wants_fields)
{
    const uint64_t *address = batch->addresses;
    variables_hit *hit = tracker->hits.items;
    const trace_execution *first = batch->executions, *last = first + batch->count - 1;
    enter_frames(tracker, 0);
    for (const trace_execution *execution = first;; execution++) {
        const trace_block *block = execution->block;
        const trace_access *access = block->accesses, *end = access + block->access_count;
        for (; access < end; access++) {
            uint64_t offset = *address++;
            cached_access *memory = recall(tracker, execution, access, &offset);
            if (wants_fields && __builtin_expect(!has_same_field(memory, offset), false))
                tracker_find_field(tracker, block, access, offset, memory);
            *hit++ = (variables_hit){memory->variable, memory->field, offset};
        }
        if (execution == last)
            return;
        if (block->jump >= TRACE_JUMP_INDIRECT)
            enter_frames(tracker, (size_t)(execution - first) + 1);
    }
}

const variables_hit *variables_attribute(variables_tracker *tracker, const trace_event *event)
{
    array_extend(&tracker->hits, event->batch.address_count + 1);
    if (!event->batch.count)
        return tracker->hits.items;
    enter_batch(tracker, event);
    if (tracker->all->wants_fields)
        attribute(tracker, &event->batch, true);
    else
        attribute(tracker, &event->batch, false);
    return tracker->hits.items;
}

variables_datum variables_find(variables_tracker *tracker, const trace_event *event,
                               size_t execution, const trace_access *access, uint64_t address)
{
    enter_batch(tracker, event);
    enter_frames(tracker, execution);
    const cached_access *memory =
        recall(tracker, &event->batch.executions[execution], access, &address);
    variables_datum datum = {variables_at(tracker->all, memory->variable), memory->type, address,
                             memory->has_offset, .owner = memory->owner};
    if (datum.variable->scope != SCOPE_STACK)
        return datum;
    if (memory->owner)
        datum.frame =
            (memory->owner == event->thread ? tracker->stack : &memory->owner->stack)->depth - 1 -
            memory->frame;
    else
        datum.owner = event->thread;
    return datum;
}
