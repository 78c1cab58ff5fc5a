/* The views of who ran the samples: threads, processes, ranks and CPUs. */
#include <math.h>

#include "analysis/profile/builder.h"
#include "analysis/profile/mpi_call.h"
#include "base/macros.h"
#include "base/map.h"

/* Whether the filter takes every sample of a chosen thread, in its span of time. */
static bool takes_whole_threads(const builder *build)
{
    return !build->chosen.by_code && !build->chosen.filter.phase;
}

/* The corrections cancel only over all threads, so a filter leaves them out. */
static void add_thread(builder *build, profile_row *row, const recording_thread *thread)
{
    selection_each_of(thread, sample, &build->chosen) {
        cost_add_sample(&row->self, sample);
        if (!takes_whole_threads(build))
            builder_add_counters(build, row, sample->counters);
    }
    thread_totals totals = cost_of_thread(build->chosen.cost, thread);
    if (build->takes_unsampled)
        cost_add_unsampled(&row->self, &totals.unsampled);

    bool unfiltered =
        takes_whole_threads(build) && !build->chosen.by_time && !build->chosen.by_owner;
    if (unfiltered)
        cost_add_counted(&row->self, totals.correction);
    row->counted &= unfiltered && totals.is_counted;
    if (build->run->counter_names.count && takes_whole_threads(build))
        intervals_each(interval, build->run, thread)
            if (builder_takes_interval(build, interval))
                builder_add_counters(build, row, &interval->counters);
}

static void settle_row(profile_row *row)
{
    row->self.cost = MAX(row->self.cost, 0);
    row->self.system = MIN(row->self.system, row->self.cost);
    row->total = row->self;
}

/* Under a filter on samples, an owner with none of them is left out. */
static void finish_row(builder *build, profile_row *row)
{
    settle_row(row);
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
    }
    unsampled_costs rest = {0};
    array_each(process, &run->processes) {
        unsampled_costs part = selection_rest_of(&build->chosen, process);
        unsampled_add(&rest, &part, 1);
    }
    builder_add_counted_rows(build, &rest, 0);
    explain_counters(build);
}

static bool has_chosen_thread(const builder *build, const recording_process *process)
{
    for (uint32_t i = 0; i < process->thread_count; i++)
        if (build->chosen.threads[process->first_thread + i])
            return true;
    return false;
}

static bool takes_process(const builder *build, size_t index)
{
    return build->chosen.filter.thread
               ? has_chosen_thread(build, &build->run->processes.items[index])
               : build->chosen.processes[index];
}

/* For each process, the cost of its chosen sections. The caller frees it. */
static profile_cost *section_costs(const builder *build)
{
    profile_cost *costs = memory_allocate(build->run->processes.count, sizeof *costs);
    array_each(part, &build->run->sections) {
        profile_cost cost = cost_of_leaf(&part->leaf);
        if (builder_takes_section(build, part))
            cost_add(&costs[part->process], &cost);
    }
    return costs;
}

static void add_process(builder *build, profile_row *row, size_t index,
                        const profile_cost *sections)
{
    const recording *run = build->run;
    const recording_process *process = &run->processes.items[index];
    cost_add(&row->self, &sections[index]);
    row->counted &= process->thread_count > 0 && !run->sections_only;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count; i++)
        if (build->chosen.threads[i])
            add_thread(build, row, &run->threads.items[i]);
    unsampled_costs rest = selection_rest_of(&build->chosen, process);
    cost_add_unsampled(&row->self, &rest);
}

void view_processes(builder *build)
{
    profile_cost *sections = section_costs(build);
    for (size_t i = 0; i < build->run->processes.count; i++) {
        if (!takes_process(build, i))
            continue;
        const recording_process *process = &build->run->processes.items[i];
        profile_row *row = builder_add_row(build, process->program);
        row->process = process;
        row->counted = true;
        add_process(build, row, i, sections);
        finish_row(build, row);
    }
    free(sections);
    explain_counters(build);
}

/* `rows` has the row of each of the recording's ranks, from 1. */
static void add_mpi_costs(builder *build, const uint32_t *rows)
{
    const recording *run = build->run;
    bool *inside =
        recording_has_flag(run, PROCESS_STACKS) ? mpi_call_find_stacks(build->names) : NULL;
    array_each(row, &build->result->rows)
        row->mpi_cost = inside && row->rank ? 0 : NAN;
    if (!inside)
        return;
    selection_each(thread, sample, &build->chosen, run) {
        uint32_t rank = run->processes.items[thread->process].rank_index;
        if (inside[sample->stack] && rank != RECORDING_NONE)
            build->result->rows.items[rows[rank] - 1].mpi_cost += sample->cost;
    }
    free(inside);
}

static void add_rank(builder *build, uint32_t index)
{
    const recording_rank *rank = index == RECORDING_NONE ? NULL : &build->run->ranks.items[index];
    profile_row *row = builder_add_row(
        build, rank ? arena_format(&build->result->memory, "%d", rank->number) : "(no rank)");
    row->rank = rank;
    row->counted = true;
}

/* A rank with none of the chosen samples keeps its row, as the least of them. */
void view_ranks(builder *build)
{
    const recording *run = build->run;
    profile_cost *sections = section_costs(build);
    uint32_t *rows = memory_allocate(run->ranks.count + 1, sizeof *rows); /* From 1. */
    for (size_t i = 0; i < run->processes.count; i++) {
        if (!takes_process(build, i))
            continue;
        uint32_t rank = run->processes.items[i].rank_index,
                 *row = &rows[MIN(rank, run->ranks.count)];
        if (!*row) {
            add_rank(build, rank);
            *row = build->result->rows.count;
        }
        add_process(build, &build->result->rows.items[*row - 1], i, sections);
    }
    array_each(row, &build->result->rows)
        settle_row(row);
    add_mpi_costs(build, rows);
    free(rows);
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
    builder_add_counted_rows(build, &build->result->unsampled, 0);
}
