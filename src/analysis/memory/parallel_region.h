/* Divides a process's run into parallel regions, in which its threads would have run at the same
 * time. Valgrind runs one thread at a time, so the recorded order does not show this. A region
 * begins when a second thread is created, and ends once all but the first have ended and been
 * joined. The main thread's markers also end one. */
#pragma once

#include "analysis/memory/replay.h"
#include "base/array.h"
#include "base/macros.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    symbols *names;
    const trace_process *process;
    /* Counts of threads other than the first. A thread may be joined before it starts, or start
     * with no call that we see. */
    uint64_t created, started, ended, joined;
    /* By code_index: whether each block begins a call that creates or joins a thread, once
     * known. */
    ARRAY(uint8_t) blocks;
} parallel_region_tracker;

static inline bool parallel_region_is_open(const parallel_region_tracker *tracker)
{
    return MIN(tracker->ended, tracker->joined) < MAX(tracker->created, tracker->started);
}

/* These two return whether a parallel region has just ended. */
bool parallel_region_follow_event(parallel_region_tracker *tracker, const trace_event *event);
bool parallel_region_follow_block(parallel_region_tracker *tracker, const trace_block *block);

void parallel_region_free(parallel_region_tracker *tracker);
