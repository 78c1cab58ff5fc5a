#include "analysis/memory/function_filter.h"

#include <string.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

typedef struct {
    uint64_t serial;
    bool is_inside; /* The function made this call, or one further out. */
} judged_frame;

struct function_filter {
    trace_reader *reader;
    const trace_process *process;
    symbols *names;
    const char *typed;
    near_choices *known;
    bool has_matched;

    map places; /* Whether each is in the function. */
    ARRAY(judged_frame) frames;
    ARRAY(const bool *) blocks; /* By code_index; NULL until it is met. */
    ARRAY(const bool *) chosen;
    bool everything[UINT16_MAX];
    arena memory;
};

function_filter *function_filter_new(const trace *whole, size_t process, symbols *names,
                                     const char *typed, near_choices *known)
{
    function_filter *filter = memory_allocate(1, sizeof *filter);
    filter->reader = trace_reader_open(whole, process);
    filter->process = trace_process_at(whole, process);
    filter->names = names;
    filter->typed = typed;
    filter->known = known;
    memset(filter->everything, true, sizeof filter->everything);
    return filter;
}

void function_filter_free(function_filter *filter)
{
    trace_reader_close(filter->reader);
    map_free(&filter->places);
    array_free(&filter->frames);
    array_free(&filter->blocks);
    array_free(&filter->chosen);
    arena_free(&filter->memory);
    free(filter);
}

bool function_filter_has_matched(const function_filter *filter)
{
    return filter->has_matched;
}

static bool holds(function_filter *filter, trace_place place)
{
    uint32_t module = trace_module_number(place.module);
    uint32_t held = map_get(&filter->places, module, place.address);
    if (held != MAP_ABSENT)
        return held;
    const symbols_location *location = trace_locate(filter->names, filter->process, place);
    held = symbols_location_holds(location, filter->typed);
    filter->has_matched |= held;
    for (uint32_t i = 0; !filter->has_matched && i < location->frame_count; i++)
        choices_offer_near(filter->known, location->frames[i].function->name, filter->typed);
    return map_intern(&filter->places, module, place.address, held);
}

static bool is_called_from_inside(function_filter *filter, const trace_stack *stack)
{
    array_extend(&filter->frames, stack->depth);
    judged_frame *judged = filter->frames.items;
    size_t depth = stack->depth;
    while (depth && judged[depth - 1].serial != stack->frames[depth - 1].serial + 1)
        depth--;
    for (; depth < stack->depth; depth++) {
        const trace_frame *frame = &stack->frames[depth];
        trace_place call = trace_frame_call(frame);
        judged[depth] = (judged_frame){frame->serial + 1, (depth && judged[depth - 1].is_inside) ||
                                                              holds(filter, call)};
    }
    return depth && judged[depth - 1].is_inside;
}

static const bool *own_instructions(function_filter *filter, const trace_block *block)
{
    array_extend(&filter->blocks, (size_t)block->code_index + 1);
    if (filter->blocks.items[block->code_index])
        return filter->blocks.items[block->code_index];
    bool *flags = arena_allocate(&filter->memory, block->instruction_count, sizeof *flags);
    for (uint32_t i = 0; i < block->instruction_count; i++)
        flags[i] = holds(filter, (trace_place){block->module, block->instructions[i].address});
    return filter->blocks.items[block->code_index] = flags;
}

const bool *const *function_filter_next(function_filter *filter)
{
    const trace_event *event;
    do
        event = trace_next(filter->reader);
    while (event && event->kind != TRACE_BATCH);
    if (!event)
        return NULL;

    array_extend(&filter->chosen, event->batch.count);
    bool is_inside = false, may_have_changed = true;
    for (size_t i = 0; i < event->batch.count; i++) {
        const trace_block *block = event->batch.executions[i].block;
        if (may_have_changed)
            is_inside = is_called_from_inside(filter, trace_stack_at(filter->reader, i));
        filter->chosen.items[i] = is_inside ? filter->everything : own_instructions(filter, block);
        may_have_changed = block->jump >= TRACE_JUMP_INDIRECT;
    }
    return filter->chosen.items;
}
