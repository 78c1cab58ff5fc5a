#include "analysis/profile/spread.h"

#include <math.h>

#include "base/macros.h"

/* One quantity, such as the self cost, for every row. `values` holds the current rank's, until
 * figure_end_rank() adds them to `spreads`. */
typedef struct {
    double *values;
    ARRAY(uint32_t) touched; /* The rows whose value is above 0. */
    profile_spread *spreads; /* Until the end, `mean` is a sum. */
    uint32_t *rank_counts;
} figure;

static figure figure_new(size_t rows)
{
    return (figure){.values = memory_allocate(rows, sizeof(double)),
                    .spreads = memory_allocate(rows, sizeof(profile_spread)),
                    .rank_counts = memory_allocate(rows, sizeof(uint32_t))};
}

static void figure_add(figure *all, uint32_t row, double value)
{
    if (row == RECORDING_NONE || !(value > 0))
        return;
    if (all->values[row] == 0)
        array_push(&all->touched, row);
    all->values[row] += value;
}

static void figure_end_rank(figure *all, const recording_rank *rank)
{
    array_each(row, &all->touched) {
        profile_spread *spread = &all->spreads[*row];
        double value = all->values[*row];
        spread->min = all->rank_counts[*row]++ ? MIN(spread->min, value) : value;
        spread->mean += value;
        if (value > spread->max) {
            spread->max = value;
            spread->slowest = rank;
        }
        all->values[*row] = 0;
    }
    all->touched.count = 0;
}

static profile_spread figure_spread(const figure *all, size_t row, size_t ranks)
{
    profile_spread spread = all->spreads[row];
    spread.min = all->rank_counts[row] < ranks ? 0 : spread.min;
    spread.mean /= (double)ranks;
    return spread;
}

static void figure_free(figure *all)
{
    free(all->values);
    array_free(&all->touched);
    free(all->spreads);
    free(all->rank_counts);
}

/* Lists, for each rank, the items that belong to it. */
typedef ARRAY(uint32_t) index_list;

static index_list *lists_new(const recording *run)
{
    return memory_allocate(run->ranks.count, sizeof(index_list));
}

static void lists_add(index_list *lists, const builder *build, uint32_t process, uint32_t item)
{
    uint32_t rank = build->run->processes.items[process].rank_index;
    if (rank != RECORDING_NONE && build->chosen.processes[process])
        array_push(&lists[rank], item);
}

static void lists_free(index_list *lists, const recording *run)
{
    for (size_t i = 0; i < run->ranks.count; i++)
        array_free(&lists[i]);
    free(lists);
}

static index_list *processes_by_rank(const builder *build)
{
    index_list *lists = lists_new(build->run);
    for (uint32_t i = 0; i < build->run->processes.count; i++)
        lists_add(lists, build, i, i);
    return lists;
}

/* The part of the tree that one rank reaches. */
typedef struct {
    const spread_tree *tree;
    double *costs; /* Of each node. */
    bool *is_reached;
    index_list reached; /* A parent comes before its children. */
} rank_tree;

static void add_cost(rank_tree *own, uint32_t node, double cost)
{
    own->costs[node] += cost;
    size_t first = own->reached.count;
    for (; !own->is_reached[node]; node = own->tree->nodes.items[node].parent) {
        own->is_reached[node] = true;
        array_push(&own->reached, node);
    }
    uint32_t *items = own->reached.items;
    for (size_t end = own->reached.count; first + 1 < end; first++, end--) {
        uint32_t inner = items[first];
        items[first] = items[end - 1];
        items[end - 1] = inner;
    }
}

static void add_unsampled(rank_tree *own, unsampled_costs costs)
{
    uint32_t first = own->tree->unsampled_nodes;
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        add_cost(own, first ? first + kind : 0, costs.of[kind]);
}

static void add_process(rank_tree *own, const builder *build, const recording_process *process)
{
    const uint32_t *node_of_stack = own->tree->node_of_stack;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        const recording_thread *thread = &build->run->threads.items[i];
        if (!build->chosen.threads[i])
            continue;
        selection_each_of(thread, sample, &build->chosen)
            add_cost(own, node_of_stack ? node_of_stack[sample->stack] : sample->phase,
                     sample->cost);
        if (build->takes_unsampled)
            add_unsampled(own, cost_of_thread(build->chosen.cost, thread).unsampled);
    }
    if (build->takes_unsampled)
        add_unsampled(own, selection_rest_of(&build->chosen, process));
}

/* Adds the rank's costs to the figures, and clears its tree. The root keeps only its own cost. */
static void add_up(rank_tree *own, figure *self, figure *total)
{
    const spread_node *nodes = own->tree->nodes.items;
    array_each(at, &own->reached)
        figure_add(self, nodes[*at].row, own->costs[*at]);
    while (own->reached.count) {
        uint32_t at = own->reached.items[--own->reached.count];
        if (!nodes[at].is_nested)
            figure_add(total, nodes[at].row, own->costs[at]);
        if (nodes[at].parent)
            own->costs[nodes[at].parent] += own->costs[at];
        own->costs[at] = 0;
        own->is_reached[at] = false;
    }
}

void spread_costs(builder *build, const spread_tree *tree)
{
    const recording *run = build->run;
    profile *result = build->result;
    figure self = figure_new(result->rows.count), total = figure_new(result->rows.count);
    rank_tree own = {.tree = tree,
                     .costs = memory_allocate(tree->nodes.count, sizeof(double)),
                     .is_reached = memory_allocate(tree->nodes.count, sizeof(bool))};
    index_list *processes = processes_by_rank(build);
    for (size_t rank = 0; rank < run->ranks.count; rank++) {
        array_each(process, &processes[rank])
            add_process(&own, build, &run->processes.items[*process]);
        add_up(&own, &self, &total);
        figure_end_rank(&self, &run->ranks.items[rank]);
        figure_end_rank(&total, &run->ranks.items[rank]);
    }

    profile_spreads *spreads = arena_allocate(&result->memory, result->rows.count, sizeof *spreads);
    for (size_t i = 0; i < result->rows.count; i++) {
        spreads[i] = (profile_spreads){figure_spread(&self, i, result->rank_count),
                                       figure_spread(&total, i, result->rank_count),
                                       {NAN, NAN, NAN, NULL}};
        result->rows.items[i].spreads = &spreads[i];
    }
    lists_free(processes, run);
    array_free(&own.reached);
    free(own.is_reached);
    free(own.costs);
    figure_free(&self);
    figure_free(&total);
}

/* Of a phase that ran too often to be logged, only the markers' totals tell. */
static bool is_all_logged(const recording *run, uint32_t phase)
{
    return run->phases.items[phase].logged >= run->phases.items[phase].count;
}

static void add_instances(figure *wall, const builder *build, const recording_process *process)
{
    const profile_filter *filter = &build->chosen.filter;
    for (uint32_t i = process->first_thread; i < process->first_thread + process->thread_count;
         i++) {
        if (!build->chosen.threads[i])
            continue;
        array_each(instance, &build->run->threads.items[i].instances)
            if (instance->open || is_all_logged(build->run, instance->phase))
                figure_add(wall, instance->phase,
                           (double)MIN(instance->end_ns, filter->to_ns) -
                               (double)MAX(instance->start_ns, filter->from_ns));
    }
}

void spread_phase_walls(builder *build)
{
    const recording *run = build->run;
    profile *result = build->result;
    index_list *processes = processes_by_rank(build), *parts = lists_new(run);
    for (uint32_t i = 0; i < run->phase_parts.count; i++)
        if (!is_all_logged(run, run->phase_parts.items[i].phase))
            lists_add(parts, build, run->phase_parts.items[i].process, i);

    figure wall = figure_new(run->phases.count);
    for (size_t rank = 0; rank < run->ranks.count; rank++) {
        array_each(process, &processes[rank])
            add_instances(&wall, build, &run->processes.items[*process]);
        array_each(index, &parts[rank]) {
            const recording_phase_part *part = &run->phase_parts.items[*index];
            figure_add(&wall, part->phase, (double)part->total_ns);
        }
        figure_end_rank(&wall, &run->ranks.items[rank]);
    }
    bool takes_totals = !build->chosen.by_time && !build->chosen.filter.thread;
    for (uint32_t i = 1; i < run->phases.count; i++)
        if (takes_totals || is_all_logged(run, i))
            result->rows.items[i].spreads->wall = figure_spread(&wall, i, result->rank_count);
    figure_free(&wall);
    lists_free(parts, run);
    lists_free(processes, run);
}
