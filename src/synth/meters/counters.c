#include "synth/meters/counters.h"

#include <errno.h>
#include <math.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANY_CORE = -1 };

static void request_event(counter_request *request, const char *name)
{
    request->wanted[request->count++] =
        event_encode(event_find_definition(name), processor_family_here());
}

static bool open_planned(thread_counters *self, bool is_for_programs, int core)
{
    int leader = -1;
    for (unsigned i = 0; i < self->plan.count; i++) {
        const planned_event *planned = &self->plan.events[i];
        struct perf_event_attr attributes = event_attributes(&planned->encoding);
        attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attributes.inherit = is_for_programs;
        attributes.disabled = attributes.enable_on_exec = is_for_programs && planned->group_size;
        self->descriptors[i] =
            (int)syscall(SYS_perf_event_open, &attributes, core == ANY_CORE ? 0 : -1, core,
                         planned->group_size ? -1 : leader, PERF_FLAG_FD_CLOEXEC);
        if (self->descriptors[i] < 0) {
            self->plan.errors[0] = errno;
            self->plan.count = i;
            return false;
        }
        leader = planned->group_size ? self->descriptors[i] : leader;
    }
    return true;
}

static bool open_counters(thread_counters *self, metric_set wanted, bool is_for_programs, int core,
                          failure *why)
{
    *self = (thread_counters){0};
    counter_request request = {
        .kinds = counter_plan_usable_kinds(core_kinds_find(EVENT_SOURCES), &counter_real_kernel)};
    wanted |= (metric_set)metric_in(wanted, METRIC_L2D) << METRIC_L2I;
    request_event(&request, "instructions");
    for (metric_id id = 0; id < METRIC_COUNT; id++)
        if (metric_in(wanted, id) && metrics[id].event) {
            self->counted[request.count] = id;
            request_event(&request, metrics[id].event);
        }
    counter_plan_make(&request, &counter_real_kernel, &self->plan);
    if (!open_planned(self, is_for_programs, core) || !(self->plan.counters & 1)) {
        thread_counters_close(self);
        return fail(why, "cannot count instructions: %s",
                    event_explain_error(self->plan.errors[0]));
    }
    for (unsigned i = 1; i < request.count; i++)
        self->metrics |= (self->plan.counters >> i & 1) << self->counted[i];
    if (!metric_in(self->metrics, METRIC_L2I))
        self->metrics &= ~(1U << METRIC_L2D);
    thread_counters_take(self);
    return true;
}

bool thread_counters_open(thread_counters *self, metric_set wanted, failure *why)
{
    return open_counters(self, wanted, false, ANY_CORE, why);
}

bool thread_counters_open_for_programs(thread_counters *self, metric_set wanted, failure *why)
{
    return open_counters(self, wanted, true, ANY_CORE, why);
}

bool thread_counters_open_for_core(thread_counters *self, metric_set wanted, int core, failure *why)
{
    return open_counters(self, wanted, false, core, why);
}

void thread_counters_close(thread_counters *self)
{
    while (self->plan.count)
        close(self->descriptors[--self->plan.count]);
}

reading thread_counters_take(thread_counters *self)
{
    counter_reading now[MAX_PLAN_COUNTERS] = {0};
    for (unsigned i = 0; i < self->plan.count; i++) {
        uint64_t values[3];
        if (read(self->descriptors[i], values, sizeof values) == sizeof values)
            counter_reading_add(&now[self->plan.events[i].counter], values[0], values[1],
                                values[2]);
    }
    reading taken = {.counts = metrics_absent()};
    for (unsigned i = 0; i < MAX_PLAN_COUNTERS; i++) {
        uint64_t count;
        if (counter_reading_since(&now[i], &self->last[i], &count) != COUNT_ABSENT)
            *(i ? &taken.counts.of[self->counted[i]] : &taken.instructions) = (double)count;
        self->last[i] = now[i];
    }
    double data = taken.counts.of[METRIC_L2D] - taken.counts.of[METRIC_L2I];
    taken.counts.of[METRIC_L2D] = data < 0 ? 0 : data;
    return taken;
}
