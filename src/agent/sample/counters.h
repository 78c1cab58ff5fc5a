/* What the kernel counts for one thread, read once an interval. Call these with signals blocked;
 * all are async-signal-safe. */
#pragma once

#include "agent/sample/hardware.h"
#include "agent/sample/queueing.h"
#include "agent/sample/source.h"
#include "agent/sample/transfers.h"
#include "capture/writer/log.h"

enum { THREAD_NAME_SIZE = 16 };

typedef struct {
    pid_t tid;
    uint32_t number; /* In the recording. */
    record_log *log;
    sample_source *source;
    hardware_counters *hardware;
} counted_thread;

typedef struct {
    counted_thread thread;
    sample_rate rate; /* As last logged. */
    uint64_t due_ns;
    uint32_t intervals;
    bool has_samples; /* Since the last reading. */
    /* These three are also taken by a thread that ends the process. */
    _Atomic uint64_t cpu_ns;
    _Atomic uint64_t unkept_event_cost, unkept_tick_cost;
    uint64_t usage[COUNTER_PREEMPTIONS + 1]; /* As last logged, from COUNTER_USER_US on. */
    thread_transfers transfers;
    thread_queueing queueing;
    char name[THREAD_NAME_SIZE];
} interval_counters;

/* Does the slow part of beginning, so that counters_begin() can follow the source's start at once.
 */
void counters_prepare(interval_counters *counters, counted_thread thread);
void counters_begin(interval_counters *counters);

/* A change of rate ends the interval too, so that each has one rate. */
static inline bool counters_are_due(const interval_counters *counters, uint64_t now_ns)
{
    return now_ns >= counters->due_ns ||
           counters->thread.source->rate.period_ns != counters->rate.period_ns;
}

/* Ends the calling thread's interval. The name is looked at now and then, or if `is_last`. */
void counters_log(interval_counters *counters, uint64_t now_ns, bool is_last);
void counters_end(interval_counters *counters);

/* Closes its files, without logging. */
void counters_close(interval_counters *counters);

/* Logs as much as can be seen of another thread from outside: its times and name. */
void counters_log_other(interval_counters *counters, record_log *log);
