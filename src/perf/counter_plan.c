#include "perf/counter_plan.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static const event cycles = {EVENT_HARDWARE, .type = PERF_TYPE_HARDWARE,
                             .config = PERF_COUNT_HW_CPU_CYCLES};

static int open_in_kernel(const event *which, int leader)
{
    struct perf_event_attr attributes = event_attributes(which);
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    long opened = syscall(SYS_perf_event_open, &attributes, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    return opened < 0 ? -errno : (int)opened;
}

static bool is_running_in_kernel(int leader)
{
    struct {
        uint64_t value, running_ns;
    } before, after;
    return read(leader, &before, sizeof before) == sizeof before &&
           read(leader, &after, sizeof after) == sizeof after &&
           after.running_ns > before.running_ns;
}

const counter_kernel counter_real_kernel = {open_in_kernel, close, is_running_in_kernel};

static int try_alone(const counter_kernel *kernel, const event *which)
{
    int opened = kernel->open(which, -1);
    if (opened < 0)
        return -opened;
    kernel->close(opened);
    return 0;
}

bool counter_plan_has_pmu(const counter_kernel *kernel)
{
    return try_alone(kernel, &cycles) == 0;
}

/* Arm kernels before 6.6 cannot be told which kind of core an event is for, and choose one
 * themselves. */
core_kinds counter_plan_usable_kinds(core_kinds kinds, const counter_kernel *kernel)
{
    event encoded;
    core_kinds_encode(&kinds, 0, &cycles, &encoded);
    return kinds.count > 1 && try_alone(kernel, &encoded) ? ONE_CORE_KIND : kinds;
}

typedef struct {
    const counter_request *request;
    const counter_kernel *kernel;
    counter_plan *plan;
    unsigned kind;

    /* The group that is being built. */
    planned_event *leader;
    int descriptors[MAX_PLAN_COUNTERS + 2];
    unsigned open_count;
    bool can_watch; /* The group is running now, so we can see whether a new member stops it. */
} planner;

static void end_group(planner *trial)
{
    while (trial->open_count)
        trial->kernel->close(trial->descriptors[--trial->open_count]);
    trial->leader = NULL;
}

/* Tries to add an event to the group. The kernel refuses a group that is too large for the PMU, but
 * accepts one that will never run because others have pinned some counters; so check that it still
 * runs. */
static int join_group(planner *trial, const event *which)
{
    int leader = trial->descriptors[0], opened = trial->kernel->open(which, leader);
    if (opened < 0)
        return -opened;
    if (trial->can_watch && !trial->kernel->is_running(leader)) {
        trial->kernel->close(opened);
        return EBUSY;
    }
    trial->descriptors[trial->open_count++] = opened;
    return 0;
}

static void keep_room_for(planner *trial, const event *which)
{
    event encoded;
    if (which && which->kind == EVENT_HARDWARE &&
        core_kinds_encode(&trial->request->kinds, trial->kind, which, &encoded))
        join_group(trial, &encoded);
}

static int begin_group(planner *trial, const event *which)
{
    int opened = trial->kernel->open(which, -1);
    if (opened < 0)
        return -opened;
    trial->descriptors[trial->open_count++] = opened;
    trial->leader = &trial->plan->events[trial->plan->count];
    /* On a hybrid, we could be moved to another kind of core at any moment. */
    trial->can_watch = trial->request->kinds.count == 1 && trial->kernel->is_running(opened);
    if (which->kind != EVENT_HARDWARE)
        return 0;
    keep_room_for(trial, trial->request->sampled);
    if (!trial->can_watch)
        keep_room_for(trial, &cycles); /* For the kernel's watchdog. */
    return 0;
}

static void place(planner *trial, unsigned counter, const event *which)
{
    counter_plan *plan = trial->plan;
    int error = trial->leader ? join_group(trial, which) : begin_group(trial, which);
    if (error && trial->leader && trial->request->may_take_turns &&
        !(error = try_alone(trial->kernel, which))) {
        end_group(trial); /* Close the full group first, or the two would compete for counters. */
        error = begin_group(trial, which);
    }
    plan->errors[counter] = error;
    if (error || !trial->leader)
        return;
    plan->events[plan->count++] = (planned_event){*which, (uint8_t)counter, 0};
    plan->counters |= 1U << counter;
    trial->leader->group_size++;
}

static void place_all(planner *trial, event_kind sort)
{
    const counter_request *request = trial->request;
    for (unsigned i = 0; i < request->count; i++) {
        event encoded;
        if (request->wanted[i].kind == sort &&
            core_kinds_encode(&request->kinds, trial->kind, &request->wanted[i], &encoded))
            place(trial, i, &encoded);
    }
    end_group(trial);
}

void counter_plan_make(const counter_request *request, const counter_kernel *kernel,
                       counter_plan *plan)
{
    *plan = (counter_plan){0};
    planner trial = {.request = request, .kernel = kernel, .plan = plan};
    /* In a group of their own, software events are never multiplexed. */
    place_all(&trial, EVENT_SOFTWARE);
    for (; trial.kind < request->kinds.count; trial.kind++)
        place_all(&trial, EVENT_HARDWARE);
}
