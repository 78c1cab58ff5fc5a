/* What the kernel counts for each thread and for the process, read once an interval. Call these
 * with signals blocked; all are async-signal-safe. */
#pragma once

#include "capture/writer/log.h"

struct thread_state;

enum { THREAD_NAME_SIZE = 16 };

typedef struct {
    uint64_t due_ns;
    uint32_t intervals;
    /* These three are also taken by a thread that ends the process. */
    _Atomic uint64_t cpu_ns;
    _Atomic uint64_t unkept_event_cost, unkept_tick_cost;
    uint64_t usage[COUNTER_PREEMPTIONS + 1]; /* As last logged, from COUNTER_USER_US on. */
    char name[THREAD_NAME_SIZE];
} interval_counters;

/* Does the slow part of beginning, so that counters_begin() can follow the source's start at once.
 */
void counters_prepare(struct thread_state *thread);
void counters_begin(struct thread_state *thread);

/* Ends the calling thread's interval. The name is looked at now and then, or if `is_last`. */
void counters_log(struct thread_state *thread, uint64_t now_ns, bool is_last);
void counters_end(struct thread_state *thread);

/* Logs as much as can be seen of another thread from outside: its CPU time and name. */
void counters_log_other(struct thread_state *thread, record_log *log);

/* Brings the header's totals up to date. */
void counters_update_process(uint64_t now_ns);

/* After the last update: the peak of a program that stayed smaller than what started it. */
void counters_settle_peak(void);

/* The children that have been waited for since the last update were not this program's. */
void counters_disown_children(void);

/* In a forked child. */
void counters_forget_process(void);
