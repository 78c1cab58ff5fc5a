/* The views of who ran the samples: threads, processes and CPUs. */
#include "analysis/profile/builder.h"
#include "base/macros.h"
#include "base/map.h"

/* Whether the filter takes every sample of a chosen thread, in its span of time. */
static bool takes_whole_threads(const builder *build)
{
    return !build->chosen.by_code && !build->chosen.filter.phase;
}

static void add_thread_counters(builder *build, profile_row *row, const recording_thread *thread)
{
    if (!takes_whole_threads(build)) {
        array_each(sample, &thread->samples)
            if (sample->counters && selection_takes(&build->chosen, sample))
                builder_add_counters(build, row, sample->counters);
        return;
    }
    array_each(interval, &thread->intervals)
        if (builder_takes_interval(build, interval))
            builder_add_counters(build, row, interval->counters);
}

/* The corrections cancel only over all threads, so a filter leaves them out. */
static void add_thread(builder *build, profile_row *row, const recording_thread *thread)
{
    array_each(sample, &thread->samples)
        if (selection_takes(&build->chosen, sample))
            cost_add_sample(&row->self, sample);
    if (build->takes_unsampled)
        cost_add_counted(&row->self, thread->startup_cost + thread->unsampled_cost);

    bool unfiltered =
        takes_whole_threads(build) && !build->chosen.by_time && !build->chosen.by_owner;
    if (unfiltered)
        cost_add_counted(&row->self, thread->correction);
    row->counted &= unfiltered && thread->is_counted;
    if (build->run->counter_names.count)
        add_thread_counters(build, row, thread);
}

/* Under a filter on samples, an owner with none of them is left out. */
static void finish_row(builder *build, profile_row *row)
{
    row->self.cost = MAX(row->self.cost, 0);
    row->self.system = MIN(row->self.system, row->self.cost);
    row->total = row->self;
    if (!build->takes_unsampled && row->self.samples == 0)
        build->result->rows.count--;
}

static void explain_counters(builder *build)
{
    if (build->run->counter_names.count && !takes_whole_threads(build) &&
        !recording_has_flag(build->run, PROCESS_SAMPLE_COUNTERS))
        array_push(&build->result->notes,
                   "counters are read once an interval, so this filter has none: record with "
                   "--sample-counters");
}

void view_threads(builder *build)
{
    const recording *run = build->run;
    double startup_cost = build->startup_cost, unsampled_cost = build->unsampled_cost;
    for (size_t i = 0; i < run->threads.count; i++) {
        const recording_thread *thread = &run->threads.items[i];
        if (!build->chosen.threads[i])
            continue;
        profile_row *row = builder_add_row(build, thread->name);
        row->thread = thread;
        row->process = &run->processes.items[thread->process];
        row->counted = true;
        add_thread(build, row, thread);
        finish_row(build, row);
        startup_cost -= thread->startup_cost;
        unsampled_cost -= thread->unsampled_cost;
    }
    builder_add_counted_rows(build, startup_cost, unsampled_cost);
    explain_counters(build);
}

static bool has_chosen_thread(const builder *build, const recording_process *process)
{
    for (uint32_t i = 0; i < process->thread_count; i++)
        if (build->chosen.threads[process->first_thread + i])
            return true;
    return false;
}

static void add_process(builder *build, const recording_process *process, profile_cost sections)
{
    const recording *run = build->run;
    profile_row *row = builder_add_row(build, process->program);
    row->process = process;
    row->self = sections;
    row->counted = process->thread_count > 0 && !run->sections_only;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count; i++)
        if (build->chosen.threads[i])
            add_thread(build, row, &run->threads.items[i]);
    if (build->takes_unsampled && !build->chosen.filter.thread)
        cost_add_counted(&row->self, process->startup_cost + process->unsampled_cost);
    finish_row(build, row);
}

void view_processes(builder *build)
{
    const recording *run = build->run;
    profile_cost *sections = memory_allocate(run->processes.count, sizeof *sections);
    array_each(part, &run->sections) {
        profile_cost cost = cost_of_leaf(&part->leaf);
        if (builder_takes_section(build, part))
            cost_add(&sections[part->process], &cost);
    }
    for (size_t i = 0; i < run->processes.count; i++) {
        const recording_process *process = &run->processes.items[i];
        if (build->chosen.filter.thread ? has_chosen_thread(build, process)
                                        : build->chosen.processes[i])
            add_process(build, process, sections[i]);
    }
    free(sections);
    explain_counters(build);
}

static void add_cpu(builder *build, const char *host, uint32_t cpu)
{
    arena *memory = &build->result->memory;
    const char *name =
        host ? arena_format(memory, "%s:%u", host, cpu) : arena_format(memory, "%u", cpu);
    builder_add_row(build, name)->cpu = cpu;
}

void view_cpus(builder *build)
{
    profile *result = build->result;
    bool name_hosts = recording_has_many_hosts(build->run);
    map rows = {0};
    selection_each(thread, sample, &build->chosen, build->run) {
        const char *host = build->run->processes.items[thread->process].host;
        uint32_t index = map_intern(&rows, sample->cpu, (uintptr_t)host, result->rows.count);
        if (index == result->rows.count)
            add_cpu(build, name_hosts ? host : NULL, sample->cpu);
        cost_add_sample(&result->rows.items[index].self, sample);
    }
    map_free(&rows);
    array_each(row, &result->rows)
        row->total = row->self;
    builder_add_counted_rows(build, build->startup_cost, build->unsampled_cost);
}
