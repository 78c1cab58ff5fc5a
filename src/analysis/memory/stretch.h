/* Divides a process into stretches in which threads would have run side by side. Valgrind runs one
 * thread at a time, so the recorded order cannot tell. A stretch begins when a second thread is
 * created, and ends once all but the first have ended and been joined. The main thread's markers
 * cut it. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"
#include "base/macros.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    symbols *names;
    const trace_process *process;
    /* Of the threads but the first. One may be joined before it starts, or start with no call. */
    uint64_t created, started, ended, joined;
    ARRAY(uint8_t) blocks; /* By code_index: which of those calls each begins, if that is known. */
} stretch_tracker;

static inline bool stretch_is_parallel(const stretch_tracker *tracker)
{
    return MIN(tracker->ended, tracker->joined) < MAX(tracker->created, tracker->started);
}

/* These two give whether a stretch has just ended. */
bool stretch_follow_event(stretch_tracker *tracker, const trace_event *event);
bool stretch_follow_block(stretch_tracker *tracker, const trace_block *block);

void stretch_free(stretch_tracker *tracker);
