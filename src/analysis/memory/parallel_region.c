#include "analysis/memory/parallel_region.h"

#include <fnmatch.h>

enum { UNKNOWN, PLAIN, CREATE, JOIN };

bool parallel_region_follow_event(parallel_region_tracker *tracker, const trace_event *event)
{
    bool was_parallel = parallel_region_is_open(tracker);
    tracker->started += event->kind == TRACE_THREAD_START && event->thread->index > 0;
    tracker->ended += event->kind == TRACE_THREAD_END && event->thread->index > 0;
    bool is_marker = event->kind == TRACE_PHASE_BEGIN || event->kind == TRACE_PHASE_END;
    return was_parallel &&
           (!parallel_region_is_open(tracker) || (is_marker && event->thread->index == 0));
}

static uint8_t kind_of(const parallel_region_tracker *tracker, const trace_block *block)
{
    const symbols_location *location =
        trace_locate(tracker->names, tracker->process, (trace_place){block->module, block->start});
    const char *name = location->frames[location->frame_count - 1].function->name;
    if (!block->module || location->start != block->start - block->module->bias)
        return PLAIN;
    if (fnmatch("*(_)pthread_create?(_2_1)", name, FNM_EXTMATCH) == 0)
        return CREATE;
    return fnmatch("*(_)pthread_join", name, FNM_EXTMATCH) == 0 ? JOIN : PLAIN;
}

bool parallel_region_follow_block(parallel_region_tracker *tracker, const trace_block *block)
{
    uint8_t *kind = array_slot(&tracker->blocks, block->code_index);
    if (*kind == UNKNOWN)
        *kind = kind_of(tracker, block);
    tracker->created += *kind == CREATE;
    if (*kind != JOIN || tracker->joined >= MAX(tracker->created, tracker->started))
        return false;
    tracker->joined++;
    return !parallel_region_is_open(tracker);
}

void parallel_region_free(parallel_region_tracker *tracker)
{
    array_free(&tracker->blocks);
}
