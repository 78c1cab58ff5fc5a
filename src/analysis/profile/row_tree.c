#include "analysis/profile/row_tree.h"

#include "analysis/profile/call_tree.h"
#include "base/hash.h"

/* Its nodes' keys are rows. */
typedef struct {
    call_tree tree;
    const profile *result;
    map rows; /* By the address of a phase's path, or of a process. */
} arranger;

/* What has no row passes its children on to its parent. */
static uint32_t add_node(arranger *all, uint32_t parent, const void *subject)
{
    uint32_t row = map_get(&all->rows, 0, (uintptr_t)subject);
    if (row == MAP_ABSENT)
        return parent;
    uint32_t node = call_tree_child(&all->tree, parent, row, false);
    all->tree.nodes.items[node].self = all->result->rows.items[row].self;
    return node;
}

static void add_phases(arranger *all)
{
    const recording *run = all->result->run;
    uint32_t *nodes = memory_allocate(run->phases.count, sizeof *nodes);
    array_each(phase, &run->phases)
        nodes[phase - run->phases.items] =
            add_node(all, phase->parent ? nodes[phase->parent] : 0, phase->path);
    free(nodes);
}

/* A program that came by exec stands under the one that it replaced. Pids come round again, so each
 * stands for the latest process that had it. */
static void add_processes(arranger *all)
{
    ARRAY(uint32_t) latest = {0};
    ARRAY(bool) went_on = {0};
    map numbers = {0};
    array_each(process, &all->result->run->processes) {
        uint64_t place = hash_string(process->host, SIZE_MAX) + process->pid_namespace;
        uint32_t own = map_intern(&numbers, (uint32_t)process->pid, place, numbers.count);
        uint32_t parent = *array_slot(&went_on, own)
                              ? own
                              : map_get(&numbers, (uint32_t)process->parent_pid, place);
        uint32_t node = add_node(all, parent < latest.count ? latest.items[parent] : 0, process);
        *array_slot(&latest, own) = node;
        went_on.items[own] = process->continued;
    }
    array_free(&latest);
    array_free(&went_on);
    map_free(&numbers);
}

void row_tree_arrange(profile *result)
{
    bool is_of_phases = result->view == VIEW_PHASE;
    arranger all = {.tree = call_tree_new(), .result = result};
    array_each(row, &result->rows)
        map_intern(&all.rows, 0, is_of_phases ? (uintptr_t)row->name : (uintptr_t)row->process,
                   row - result->rows.items);
    (is_of_phases ? add_phases : add_processes)(&all);
    call_tree_add_up(&all.tree);
    /* Without costs, phases go by their wall times. */
    for (size_t i = 1; !result->has_costs && i < all.tree.nodes.count; i++) {
        const profile_durations *times = result->rows.items[all.tree.nodes.items[i].key].durations;
        all.tree.nodes.items[i].total.cost = times ? times->wall : 0;
    }
    call_tree_link(&all.tree, 0);

    typeof(result->rows) flat = result->rows;
    result->rows = (typeof(flat)){0};
    uint32_t depth = 0;
    for (uint32_t at = 0, left; (at = call_tree_next(&all.tree, at, &left)); depth++) {
        const call_node *node = &all.tree.nodes.items[at];
        profile_row *row = array_push(&result->rows, flat.items[node->key]);
        depth -= left;
        row->last_child = !node->next_sibling;
        if (!is_of_phases) {
            row->depth = depth;
            row->total = node->total;
        }
    }
    result->is_tree = true;
    array_free(&flat);
    call_tree_free(&all.tree);
    map_free(&all.rows);
}
