#include "analysis/memory/stretch.h"

#include <fnmatch.h>

enum { UNKNOWN, PLAIN, JOIN };

bool stretch_follow_event(stretch_tracker *tracker, const trace_event *event)
{
    bool was_parallel = stretch_is_parallel(tracker);
    if (event->kind == TRACE_THREAD_START)
        tracker->unjoined += tracker->alive++ > 0;
    else if (event->kind == TRACE_THREAD_END)
        tracker->alive -= tracker->alive > 0;
    bool is_marker = event->kind == TRACE_PHASE_BEGIN || event->kind == TRACE_PHASE_END;
    return was_parallel &&
           (!stretch_is_parallel(tracker) || (is_marker && event->thread->index == 0));
}

static bool begins_join(const stretch_tracker *tracker, const trace_block *block)
{
    const symbols_location *location =
        trace_locate(tracker->names, tracker->process, (trace_place){block->module, block->start});
    const char *name = location->frames[location->frame_count - 1].function->name;
    return block->module && location->start == block->start - block->module->bias &&
           fnmatch("*(_)@(pthread|thrd)_join", name, FNM_EXTMATCH) == 0;
}

bool stretch_follow_block(stretch_tracker *tracker, const trace_block *block)
{
    array_extend(&tracker->blocks, (size_t)block->code_index + 1);
    uint8_t *kind = &tracker->blocks.items[block->code_index];
    if (*kind == UNKNOWN)
        *kind = begins_join(tracker, block) ? JOIN : PLAIN;
    if (*kind != JOIN || !tracker->unjoined)
        return false;
    tracker->unjoined--;
    return !stretch_is_parallel(tracker);
}

void stretch_free(stretch_tracker *tracker)
{
    array_free(&tracker->blocks);
}
