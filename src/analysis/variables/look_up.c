/* The slow path of attribution: finds the variable at an address when the access's cached answer is
 * stale. */
#include "analysis/variables/locals.h"
#include "analysis/variables/statics.h"
#include "analysis/variables/tracker.h"
#include "base/macros.h"

/* NEARBY bounds the range for which an answer in a stack is cached. An address further than
 * LARGEST_FOREIGN_FRAME below the running frame is not taken for a coroutine's local. */
enum { NEARBY = 4096, LARGEST_FOREIGN_FRAME = 1 << 20 };

/* `shift` turns the extent's addresses into those that `memory` keeps. */
static void remember(cached_access *memory, const data_extent *found, uint64_t shift,
                     const uint64_t *guard)
{
    if (!memory->guard || memory->variable != found->variable->index ||
        memory->type != found->type) {
        memory->has_one_field = false;
        memory->field_span = 0;
    }
    memory->guard = guard;
    memory->expected = *guard;
    memory->frame_mask = 0;
    memory->low = found->low + shift;
    memory->span = found->high - found->low;
    memory->origin = found->origin + shift;
    memory->variable = found->variable->index;
    memory->type = found->type;
    memory->has_offset = found->has_origin;
    memory->owner = NULL;
    memory->is_in_caller = false;
}

static void note_instance(const data_extent *found, uint64_t shift)
{
    if (found->has_origin && !found->variable->address)
        found->variable->address = found->origin + shift;
}

static void look_in_block(variables_tracker *tracker, const region *block, uint64_t address,
                          cached_access *memory)
{
    data_extent found = {tracker->all->catalog.variables.items[block->variable],
                         block->type,
                         block->origin,
                         MAX(block->origin, block->start),
                         block->end,
                         true};
    if (address < block->origin)
        found = (data_extent){found.variable, .low = block->start, .high = block->origin};
    remember(memory, &found, 0, &block->serial);
}

static void look_in_module(const region *whole, uint64_t address, cached_access *memory)
{
    uint64_t relative = address - whole->origin;
    data_extent found = statics_find(
        whole->module, whole->kind == REGION_MODULE ? SCOPE_GLOBAL : SCOPE_TLS, relative);
    data_extent_cut(&found, relative, whole->start - whole->origin);
    data_extent_cut(&found, relative, whole->end - whole->origin);
    note_instance(&found, whole->origin);
    remember(memory, &found, whole->origin, &whole->serial);
    memory->owner = whole->owner;
}

typedef struct {
    variables_tracker *tracker;
    const trace_block *block;
    const trace_access *access;
    uint64_t address;
    const trace_thread *owner;
    const trace_stack *stack;
    data_extent found;
    bool is_realigned;
} stack_search;

static bool is_running(const stack_search *search, size_t frame)
{
    return search->owner == search->tracker->thread && frame + 1 == search->stack->depth;
}

static bool look_in_frame(stack_search *search, size_t frame)
{
    const trace_frame *frames = search->stack->frames;
    trace_place place = {0};
    uint64_t stored_size = 0;
    if (is_running(search, frame)) {
        const trace_block *block = search->block;
        const trace_instruction *at = &block->instructions[search->access->instruction];
        place = (trace_place){block->module, at->address};
        stored_size = search->access->kind == TRACE_WRITE ? at->size : 0;
    } else if (frame + 1 < search->stack->depth) {
        place = trace_frame_call(&frames[frame + 1]);
    } else if (frame < search->stack->depth) {
        place = *array_slot(&search->tracker->last_places, search->owner->index);
    }
    if (!place.module)
        return false;
    uint64_t code = trace_elf_address(place);
    function_frame *function =
        locals_function_at(tracker_module(search->tracker, place.module), code);
    search->is_realigned = function && function->is_realigned;
    return function &&
           locals_find(function, (local_moment){frames[frame].cfa, code, code + stored_size},
                       search->address, &search->found);
}

/* The number of frames that lie above an address, the last of which holds it. */
static size_t frames_above(const trace_stack *stack, uint64_t address)
{
    size_t low = 0, high = stack->depth;
    if (high && stack->frames[high - 1].cfa > address)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stack->frames[middle].cfa > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void remember_frame(const stack_search *search, size_t frame, cached_access *memory)
{
    variables_tracker *tracker = search->tracker;
    note_instance(&search->found, 0);
    if (is_running(search, frame) && !search->is_realigned) {
        remember(memory, &search->found, -tracker->cfa, &tracker->layout_version);
        memory->frame_mask = UINT64_MAX;
    } else if (is_running(search, frame)) {
        remember(memory, &search->found, 0, &tracker->cfa);
    } else {
        remember(memory, &search->found, 0, &tracker->frames_version);
        memory->owner = search->owner;
        memory->frame = frame;
        memory->is_in_caller = frame < search->stack->depth && frame + 1 < search->stack->depth;
        memory->cfa = memory->is_in_caller ? search->stack->frames[frame].cfa : 0;
        memory->resumes_at =
            memory->is_in_caller ? search->stack->frames[frame + 1].caller.address : 0;
    }
}

/* Arguments that do not fit in registers lie in the caller's frame, and are the callee's. */
static void look_in_stack(stack_search *search, cached_access *memory)
{
    const trace_stack *stack = search->stack;
    size_t above = frames_above(stack, search->address), frame = above - 1;
    data_extent *found = &search->found;
    *found = (data_extent){.low = above < stack->depth ? stack->frames[above].cfa
                                                       : search->owner->stack_start,
                           .high = above ? stack->frames[frame].cfa : search->owner->stack_end};
    if (search->address < found->low || search->address >= found->high)
        *found = (data_extent){.low = search->address, .high = search->address + 1};
    if (above < stack->depth && look_in_frame(search, above)) {
        frame = above;
    } else if (!above || !look_in_frame(search, frame)) {
        found->variable = tracker_unnamed(search->tracker->all, SCOPE_STACK);
    }
    /* What is kept relative to the frame must not reach out of the stack when the frame moves. */
    if (!found->has_origin && is_running(search, frame))
        data_extent_cut(found, search->address, search->address - NEARBY);
    remember_frame(search, frame, memory);
}

static bool is_in_stack(const trace_thread *thread, uint64_t address)
{
    return address >= thread->stack_start && address < thread->stack_end;
}

static bool look_in_stacks(stack_search *search, bool may_be_anothers, cached_access *memory)
{
    variables_tracker *tracker = search->tracker;
    for (size_t i = 0; !is_in_stack(search->owner, search->address); i++) {
        if (!may_be_anothers || i == tracker->threads.count)
            return false;
        search->owner = tracker->threads.items[i];
        search->stack = search->owner == tracker->thread ? tracker->stack : &search->owner->stack;
    }
    look_in_stack(search, memory);
    return true;
}

/* A coroutine, or a signal's handler, may run on a stack in any memory. */
static bool may_be_in_foreign_stack(const variables_tracker *tracker, uint64_t address)
{
    return tracker->cfa - address - 1 < LARGEST_FOREIGN_FRAME &&
           !is_in_stack(tracker->thread, tracker->cfa);
}

static bool look_in_foreign_stack(stack_search search, cached_access *memory)
{
    uint64_t cfa = search.tracker->cfa;
    if (!cfa || !may_be_in_foreign_stack(search.tracker, search.address))
        return false;
    search.found = (data_extent){.high = cfa};
    if (!look_in_frame(&search, search.stack->depth - 1) || !search.found.has_origin)
        return false;
    remember_frame(&search, search.stack->depth - 1, memory);
    return true;
}

static __attribute__((noinline)) void look_everywhere(variables_tracker *tracker,
                                                      const trace_access *access, uint64_t address,
                                                      cached_access *memory)
{
    uint32_t number = address_map_get(&tracker->regions.by_address, address);
    const region *found = number >= REGION_FIRST ? regions_at(&tracker->regions, number) : NULL;
    if (found && (address < found->start || address >= found->end)) {
        number = found->kind >= REGION_BLOCK ? REGION_ALLOCATORS : REGION_UNKNOWN;
        found = NULL;
    }
    /* Thread-locals lie at the top of a thread's stack, and a stack may lie in a mapping. */
    if (!found || found->kind != REGION_THREAD_LOCALS) {
        stack_search search = {tracker, memory->block,   access,
                               address, tracker->thread, .stack = tracker->stack};
        if (look_in_foreign_stack(search, memory) ||
            look_in_stacks(&search, !found || found->kind == REGION_MAPPING, memory))
            return;
    }
    if (found && found->kind >= REGION_BLOCK) {
        look_in_block(tracker, found, address, memory);
    } else if (found) {
        look_in_module(found, address, memory);
    } else {
        data_extent nothing = {
            tracker_unnamed(tracker->all, number == REGION_UNKNOWN ? SCOPE_OTHER : SCOPE_HEAP),
            .low = address, .high = address + 1};
        remember(memory, &nothing, 0,
                 number == REGION_UNKNOWN ? &tracker->regions.unknown_version
                                          : &tracker->regions.last_serial);
    }
}

/* Code that chases pointers comes here at every step: to another block of the same variable. */
void tracker_look_up(variables_tracker *tracker, const trace_access *access, uint64_t address,
                     cached_access *memory)
{
    uint32_t number = address_map_get(&tracker->regions.by_address, address);
    const region *block = number >= REGION_FIRST ? regions_at(&tracker->regions, number) : NULL;
    if (!block || block->kind != REGION_BLOCK || address < block->origin || address >= block->end ||
        is_in_stack(tracker->thread, address) || may_be_in_foreign_stack(tracker, address)) {
        look_everywhere(tracker, access, address, memory);
        return;
    }
    if (memory->variable != block->variable || memory->type != block->type || !memory->has_offset)
        look_in_block(tracker, block, address, memory);
    memory->guard = &block->serial;
    memory->expected = block->serial;
    memory->low = memory->origin = block->origin;
    memory->span = block->end - block->origin;
}
