/* How long one thread has waited for a CPU, as the scheduler counts it. That tells preemption from
 * sleep. Async-signal-safe. */
#pragma once

#include <sys/types.h>

#include "agent/guest/descriptor.h"
#include "format/recording.h"

typedef struct {
    descriptor file;
    bool is_available;
    _Atomic uint64_t logged_ns; /* Also taken by a thread that ends the process. */
} thread_queueing;

/* For the calling thread, with a zeroed `queueing`: leaves out all so far. */
void queueing_start(thread_queueing *queueing);

/* Adds the calling thread's time since the last call, unless the kernel withholds it. `set` must
 * have its switches. */
void queueing_take(thread_queueing *queueing, counter_set *set, bool is_last);

/* The same for another thread. */
void queueing_take_other(thread_queueing *queueing, pid_t tid, counter_set *set);

void queueing_close(thread_queueing *queueing);
