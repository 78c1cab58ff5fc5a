/* Cuts a recording into slices of time, and works out metrics for each. docs/internals/timeline.md
 * says how each name is found. A gap is NAN. */
#pragma once

#include "analysis/profile/selection.h"
#include "analysis/timeline/expression.h"
#include "analysis/timeline/quantities.h"

enum { TIMELINE_MAX_POINTS = 10000000 };

/* In a metric, the cost that the selection chose; unless the program has a counter of that name. */
#define TIMELINE_COST "cost"
void timeline_add_cost(quantities *known);

#define TIMELINE_SPLIT_NAMES "thread|process|cpu|phase|all"
typedef enum { SPLIT_THREAD, SPLIT_PROCESS, SPLIT_CPU, SPLIT_PHASE, SPLIT_ALL } timeline_split;

typedef struct {
    const char *const *metrics;
    size_t metric_count;
    timeline_split split;
    uint64_t interval_ns;
} timeline_query;

typedef struct {
    const char *source;
    expression formula;
    bool is_level;   /* It names only what belongs to a whole process and holds its value. */
    bool is_sampled; /* Otherwise it was counted. */
    bool is_scaled;  /* A counter in it shared the hardware, and was scaled up. */
} timeline_metric;

/* One thread, process, CPU or phase. It has a point for each slice in which it existed. */
typedef struct {
    const char *name;
    const recording_thread *thread;   /* Or NULL. */
    const recording_process *process; /* The same. */
    uint32_t cpu;                     /* Or RECORDING_NONE. */
    uint64_t start_ns, end_ns;
    size_t first_slice, point_count;
    double **points; /* For each metric. */
    double *overall; /* Each metric, with the lane as one slice. */
    bool *is_asleep; /* For each point: it hardly ran, because it slept. */
    double cpu_s, preempted_s;
} timeline_lane;

typedef struct {
    uint64_t start_ns, end_ns, interval_ns; /* The last slice may be short. */
    size_t slice_count;
    ARRAY(timeline_metric) metrics;
    ARRAY(timeline_lane) lanes;
    ARRAY(const char *) notes;
    arena memory;
} timeline;

typedef struct {
    uint64_t start_ns, end_ns;
} timeline_span;

/* Fails on a wrong metric, too many points, or a recording without a timeline. Free `result`
 * either way. It points into `run` and the query's metrics. */
bool timeline_build(timeline *result, const recording *run, const selection *chosen,
                    const timeline_query *query, failure *why);
void timeline_free(timeline *result);

/* Fails when a recording keeps nothing over time. */
bool timeline_check(const recording *run, failure *why);

/* A round interval that cuts the filter's span into at most this many slices, and is no finer than
 * the recording's own. */
uint64_t timeline_round_interval(const recording *run, const profile_filter *filter, size_t slices);

/* A point's slice, as far as the lane existed. */
timeline_span timeline_point_span(const timeline *whole, const timeline_lane *lane, size_t point);
