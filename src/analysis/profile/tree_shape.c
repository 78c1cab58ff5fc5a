#include "analysis/profile/tree_shape.h"

#include "analysis/profile/builder.h"
#include "analysis/profile/library_code.h"

/* Makes roots of the nodes that the runtime started. The runtime's own stacks stay whole. */
static void detach_from_runtime(call_tree *tree, const profile *functions)
{
    start_role *roles = memory_allocate(functions->rows.count, sizeof *roles);
    array_each(row, &functions->rows)
        roles[row - functions->rows.items] =
            row->function ? library_start_role(row->function) : START_PROGRAM;
    bool *is_starting = memory_allocate(tree->nodes.count, sizeof *is_starting);
    is_starting[0] = true;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        call_node *node = &tree->nodes.items[i];
        start_role role = roles[node->key];
        is_starting[i] =
            role == START_ENTRY || (role == START_RUNTIME && is_starting[node->parent]);
        if (is_starting[i] != is_starting[node->parent])
            node->parent = 0;
    }
    free(is_starting);
    free(roles);
}

/* The node for that function among `node` and its callers, or 0. */
static uint32_t find_open(const call_tree *tree, uint32_t node, uint32_t key)
{
    while (node && tree->nodes.items[node].key != key)
        node = tree->nodes.items[node].parent;
    return node;
}

uint32_t *tree_shape_apply(call_tree *tree, const profile *functions, const profile_query *query)
{
    if (query->without_runtime) {
        detach_from_runtime(tree, functions);
        array_each(node, &tree->nodes)
            node->total = (profile_cost){0};
        call_tree_add_up(tree);
    }
    call_tree shaped = call_tree_new();
    uint32_t *moved = memory_allocate(tree->nodes.count, sizeof *moved);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const call_node *node = &tree->nodes.items[i];
        if (node->total.samples == 0)
            continue;
        uint32_t parent = moved[node->parent];
        uint32_t open = query->collapses_recursion ? find_open(&shaped, parent, node->key) : 0;
        moved[i] = open ?: call_tree_child(&shaped, parent, node->key, node->inlined && parent);
        cost_add(&shaped.nodes.items[moved[i]].self, &node->self);
    }
    call_tree_add_up(&shaped);
    call_tree_free(tree);
    *tree = shaped;
    return moved;
}
