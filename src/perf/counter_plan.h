/* Arranges events in groups that fit the processor's counters. The kernel runs a group whole or not
 * at all, and multiplexes when there are several. Allocation-free. */
#pragma once

#include "perf/core_kinds.h"

enum { MAX_PLAN_COUNTERS = 16, MAX_PLANNED_EVENTS = MAX_PLAN_COUNTERS * MAX_CORE_KINDS };

/* What the planner asks of the kernel. Tests put models of processors in its place. */
typedef struct {
    /* Starts counting, in the group of `leader` or -1. Gives a descriptor or -errno. */
    int (*open)(const event *which, int leader);
    int (*close)(int descriptor);
    /* Whether the group is on the processor now. */
    bool (*is_running)(int leader);
} counter_kernel;

extern const counter_kernel counter_real_kernel;

typedef struct {
    event wanted[MAX_PLAN_COUNTERS]; /* The most wanted first. */
    unsigned count;
    /* Allows multiplexing. Otherwise what does not fit in one group is left out. */
    bool may_take_turns;
    /* The sampled event. If it is a hardware event, a counter is kept free for it. */
    const event *sampled;
    core_kinds kinds;
} counter_request;

typedef struct {
    event encoding;
    uint8_t counter;    /* An index of `wanted`. On a hybrid, each kind of core counts a part. */
    uint8_t group_size; /* In a leader, the size of its group; 0 in the members that follow it. */
} planned_event;

typedef struct {
    planned_event events[MAX_PLANNED_EVENTS];
    unsigned count;
    uint32_t counters;             /* A mask of the wanted events that were placed. */
    int errors[MAX_PLAN_COUNTERS]; /* Why the kernel refused the others. */
} counter_plan;

void counter_plan_make(const counter_request *request, const counter_kernel *kernel,
                       counter_plan *plan);

/* The kinds of core among `kinds` that the kernel lets us tell apart. */
core_kinds counter_plan_usable_kinds(core_kinds kinds, const counter_kernel *kernel);

/* One system call: false where there is no PMU, or it is forbidden. */
bool counter_plan_has_pmu(const counter_kernel *kernel);

/* What is counted unless the user says otherwise, separated by commas. Misses come before accesses,
 * since they give a rate with instructions alone. */
#define DEFAULT_COUNTERS                                                                           \
    "cycles,instructions,ll-misses,branch-misses,l1d-misses,l1i-misses,"                           \
    "l2-misses,ll-accesses,l1d-accesses,l1i-accesses,branches,l2-accesses"
