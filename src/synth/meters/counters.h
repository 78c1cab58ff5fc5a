/* The calling thread's hardware counters, in user mode, as one group. */
#pragma once

#include "perf/counter_plan.h"
#include "perf/counter_reading.h"
#include "synth/meters/meter.h"

typedef struct {
    metric_set metrics; /* Those of the wanted that the processor can count at once. */
    counter_plan plan;
    int descriptors[MAX_PLANNED_EVENTS];
    metric_id counted[MAX_PLAN_COUNTERS]; /* By the plan's counter, but for the first. */
    counter_reading last[MAX_PLAN_COUNTERS];
} thread_counters;

bool thread_counters_open(thread_counters *self, metric_set wanted, failure *why);
/* Like thread_counters_open(), but counts the programs that the thread's descendants execute from
 * now on. */
bool thread_counters_open_for_programs(thread_counters *self, metric_set wanted, failure *why);
/* The same for all that runs on one core, which needs privileges. */
bool thread_counters_open_for_core(thread_counters *self, metric_set wanted, int core,
                                   failure *why);
void thread_counters_close(thread_counters *self);

/* The counts since the last call. A metric that was not counted is NAN; all are if instructions
 * were not counted. */
reading thread_counters_take(thread_counters *self);
