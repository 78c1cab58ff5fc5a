#include "analysis/memory/stretch.h"

#include <fnmatch.h>

enum { UNKNOWN, PLAIN, CREATE, JOIN };

bool stretch_follow_event(stretch_tracker *tracker, const trace_event *event)
{
    bool was_parallel = stretch_is_parallel(tracker);
    tracker->started += event->kind == TRACE_THREAD_START && event->thread->index > 0;
    tracker->ended += event->kind == TRACE_THREAD_END && event->thread->index > 0;
    bool is_marker = event->kind == TRACE_PHASE_BEGIN || event->kind == TRACE_PHASE_END;
    return was_parallel &&
           (!stretch_is_parallel(tracker) || (is_marker && event->thread->index == 0));
}

static uint8_t kind_of(const stretch_tracker *tracker, const trace_block *block)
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

bool stretch_follow_block(stretch_tracker *tracker, const trace_block *block)
{
    uint8_t *kind = array_slot(&tracker->blocks, block->code_index);
    if (*kind == UNKNOWN)
        *kind = kind_of(tracker, block);
    tracker->created += *kind == CREATE;
    if (*kind != JOIN || tracker->joined >= MAX(tracker->created, tracker->started))
        return false;
    tracker->joined++;
    return !stretch_is_parallel(tracker);
}

void stretch_free(stretch_tracker *tracker)
{
    array_free(&tracker->blocks);
}
