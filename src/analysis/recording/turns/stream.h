/* The turns of threads' event loops. A turn is some work, and then a call of poll(), select() or
 * epoll_wait(). All were counted, and some were timed: docs/internals/paths.md says which. The
 * stream has no samples, and is part of no cost. */
#pragma once

#include "analysis/recording/stream_reader.h"

extern const stream_type turn_stream;

/* One that was timed. */
typedef struct {
    uint64_t start_ns, poll_ns, end_ns; /* The poll began at `poll_ns`. */
    uint64_t count;                     /* It, and those since the last that was timed. */
    /* The inverse of its chance of being chosen, which grew with its length. 0 if it was timed only
     * because a CPU sample fell in it, as all such turns are. */
    double weight;
} recording_turn;

typedef ARRAY(recording_turn) turn_list;

/* Those that ended in this span, in order. The caller frees the list. */
turn_list turns_of(const recording *run, const recording_thread *thread, uint64_t from_ns,
                   uint64_t to_ns);
