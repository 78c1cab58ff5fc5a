/* The loop over a batch. Most accesses touch what their instruction touched last time, and those
 * cost two comparisons. */
#include "analysis/variables/tracker.h"

static void enter_frames(variables_tracker *tracker, size_t execution)
{
    const trace_stack *stack = tracker->stack = trace_stack_at(tracker->reader, execution);
    tracker->cfa = stack->depth ? stack->frames[stack->depth - 1].cfa : 0;
    tracker->frames_version++;
}

static void enter_batch(variables_tracker *tracker, const trace_event *event)
{
    const trace_block *last = event->batch.executions[event->batch.count - 1].block;
    tracker->thread = event->thread;
    *tracker_slot(&tracker->last_places, event->thread->index) =
        (trace_place){last->module, last->end - 1};
}

/* Calls have come and gone since; but the frame that was meant may still be at the same call. */
static bool renew_caller(const variables_tracker *tracker, access_memory *memory)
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

static __attribute__((noinline)) access_memory *recall_slowly(variables_tracker *tracker,
                                                              const trace_execution *execution,
                                                              const trace_access *access,
                                                              uint64_t address)
{
    access_memory *memory = tracker_slot(&tracker->accesses, access->index);
    if (!memory->is_in_caller || address - memory->low >= memory->span ||
        !renew_caller(tracker, memory))
        tracker_look_up(tracker, execution, access, address, memory);
    return memory;
}

static inline access_memory *recall(variables_tracker *tracker, const trace_execution *execution,
                                    const trace_access *access, uint64_t address)
{
    if (access->index < tracker->accesses.count) {
        access_memory *memory = &tracker->accesses.items[access->index];
        if (__builtin_expect(memory->span &&
                                 address - *memory->anchor - memory->low < memory->span &&
                                 *memory->guard == memory->expected,
                             true))
            return memory;
    }
    return recall_slowly(tracker, execution, access, address);
}

static __attribute__((noinline)) void find_field(variables *all, access_memory *memory,
                                                 uint64_t offset)
{
    data_leaf leaf;
    memory->field = catalog_field(&all->catalog, variables_at(all, memory->variable), memory->type,
                                  memory->type ? offset : 0, &leaf);
    memory->period = !leaf.low && leaf.width == UINT64_MAX ? 0 : leaf.period;
    memory->field_low = leaf.low;
    memory->field_span = leaf.high - leaf.low;
    memory->phase = leaf.phase;
    memory->width = leaf.width;
}

static inline bool has_same_field(const access_memory *memory, uint64_t offset)
{
    uint64_t period = memory->period;
    offset -= memory->field_low;
    if (!period || offset >= memory->field_span)
        return !period;
    /* Many processors divide 32 bits several times faster than 64. */
    if (offset >= period)
        offset = offset >> 32 ? offset % period : (uint32_t)offset % (uint32_t)period;
    return offset - memory->phase < memory->width;
}

static inline __attribute__((always_inline)) void
attribute(variables_tracker *tracker, const trace_batch *batch, bool wants_fields)
{
    const uint64_t *address = batch->addresses;
    variables_hit *hit = tracker->hits.items;
    bool has_jumped = true;
    for (size_t i = 0; i < batch->count; i++) {
        const trace_execution *execution = &batch->executions[i];
        const trace_block *block = execution->block;
        if (has_jumped)
            enter_frames(tracker, i);
        has_jumped = block->jump >= TRACE_JUMP_INDIRECT;
        const trace_access *access = block->accesses, *end = access + block->access_count;
        for (; access < end; access++, address++, hit++) {
            access_memory *memory = recall(tracker, execution, access, *address);
            uint64_t offset = *address - *memory->anchor - memory->origin;
            if (wants_fields && !has_same_field(memory, offset))
                find_field(tracker->all, memory, offset);
            *hit = (variables_hit){memory->variable, memory->field, offset};
        }
    }
}

const variables_hit *variables_attribute(variables_tracker *tracker, const trace_event *event)
{
    (void)tracker_slot(&tracker->hits, event->batch.address_count);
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
    const access_memory *memory =
        recall(tracker, &event->batch.executions[execution], access, address);
    variables_datum datum = {variables_at(tracker->all, memory->variable), memory->type,
                             address - *memory->anchor - memory->origin, memory->has_offset,
                             .owner = memory->owner};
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
