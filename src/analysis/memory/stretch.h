/* Divides a process into stretches in which threads would have run side by side. Valgrind runs one
 * thread at a time, so the recorded order cannot tell. A stretch begins when a second thread
 * starts, and ends once one is left and the others have been joined. The main thread's markers cut
 * it. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    symbols *names;
    const trace_process *process;
    uint64_t alive, unjoined;
    ARRAY(uint8_t) blocks; /* By code_index: whether each is known to begin a join. */
} stretch_tracker;

static inline bool stretch_is_parallel(const stretch_tracker *tracker)
{
    return tracker->alive > 1 || tracker->unjoined > 0;
}

/* These two give whether a stretch has just ended. */
bool stretch_follow_event(stretch_tracker *tracker, const trace_event *event);
bool stretch_follow_block(stretch_tracker *tracker, const trace_block *block);

void stretch_free(stretch_tracker *tracker);
