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

static void enter_batch(variables_tracker *tracker, const trace_event *event)
{
    const trace_block *last = event->batch.executions[event->batch.count - 1].block;
    if (trace_access_count(tracker->reader) > tracker->access_count)
        make_room(tracker, 2 * (size_t)trace_access_count(tracker->reader));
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

static const trace_block *block_of(const trace_batch *batch, size_t position)
{
    const trace_execution *execution = batch->executions;
    for (; position >= execution->block->access_count; execution++)
        position -= execution->block->access_count;
    return execution->block;
}

static inline bool is_current(const cached_access *memory, uint64_t address, uint64_t cfa)
{
    return address - (cfa & memory->frame_mask) - memory->low < memory->span &&
           *memory->guard == memory->expected;
}

static inline uint64_t offset_of(const cached_access *memory, uint64_t address, uint64_t cfa)
{
    return address - (cfa & memory->frame_mask) - memory->origin;
}

static __attribute__((noinline)) void refresh(variables_tracker *tracker,
                                              const trace_access *access, uint64_t address,
                                              cached_access *memory)
{
    if (!memory->is_in_caller || address - memory->low >= memory->span ||
        !renew_caller(tracker, memory))
        tracker_look_up(tracker, access, address, memory);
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
    const uint64_t *addresses = batch->addresses;
    const trace_access *accesses = batch->accesses;
    cached_access *answers = tracker->accesses;
    variables_hit *hits = tracker->hits.items;
    size_t position = 0, execution = 0;
    for (const trace_frame_move *move = trace_frame_moves(tracker->reader);
         execution < batch->count; execution = move++->execution) {
        enter_frames(tracker, execution);
        for (uint64_t cfa = tracker->cfa, end = move->address; position < end; position++) {
            uint64_t address = addresses[position];
            cached_access *memory = &answers[accesses[position].index];
            if (__builtin_expect(!is_current(memory, address, cfa), false)) {
                memory->block = memory->block ?: block_of(batch, position);
                refresh(tracker, &accesses[position], address, memory);
            }
            uint64_t offset = offset_of(memory, address, cfa);
            if (wants_fields && __builtin_expect(!has_same_field(memory, offset), false))
                tracker_find_field(tracker, &accesses[position], offset, memory);
            hits[position] = (variables_hit){memory->variable, memory->field, offset};
        }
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
    cached_access *memory = &tracker->accesses[access->index];
    memory->block = event->batch.executions[execution].block;
    if (!is_current(memory, address, tracker->cfa))
        refresh(tracker, access, address, memory);
    variables_datum datum = {variables_at(tracker->all, memory->variable), memory->type,
                             offset_of(memory, address, tracker->cfa), memory->has_offset,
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
