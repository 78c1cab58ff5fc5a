#include "analysis/profile/call_tree.h"

#include "analysis/profile/builder.h"
#include "base/macros.h"

call_tree call_tree_new(void)
{
    call_tree tree = {0};
    array_push(&tree.nodes, (call_node){0});
    return tree;
}

void call_tree_free(call_tree *tree)
{
    array_free(&tree->nodes);
    map_free(&tree->children);
}

uint32_t call_tree_child(call_tree *tree, uint32_t parent, uint32_t key, bool inlined)
{
    uint32_t node = tree->nodes.items[parent].first_added;
    if (!node)
        node = tree->nodes.items[parent].first_added = tree->nodes.count;
    else if (tree->nodes.items[node].key != key)
        node = map_intern(&tree->children, parent, key, tree->nodes.count);
    if (node == tree->nodes.count)
        array_push(&tree->nodes, (call_node){.parent = parent, .key = key, .inlined = true});
    tree->nodes.items[node].inlined &= inlined;
    return node;
}

void call_tree_add_up(call_tree *tree)
{
    for (size_t i = tree->nodes.count; i-- > 1;) {
        call_node *node = &tree->nodes.items[i];
        cost_add(&node->total, &node->self);
        cost_add(&tree->nodes.items[node->parent].total, &node->total);
    }
}

/* A walk from a node that has a cost of its own (`origin`) to the root. It has reached `at`, and
 * the same path reversed leads to `inverse` in the inverted tree. */
typedef struct {
    uint32_t origin, at, inverse;
} upward_walk;

/* All walks take one step at a time, so a node's total is complete before it is compared with
 * `min_cost`. */
call_tree call_tree_invert(const call_tree *tree, double min_cost)
{
    const call_node *nodes = tree->nodes.items;
    call_tree inverse = call_tree_new();
    ARRAY(upward_walk) walks = {0};
    for (uint32_t i = 1; i < tree->nodes.count; i++)
        if (nodes[i].self.samples > 0)
            array_push(&walks, (upward_walk){i, i, 0});

    while (walks.count) {
        array_each(one, &walks) {
            const call_node *at = &nodes[one->at];
            one->inverse = call_tree_child(&inverse, one->inverse, at->key, at->inlined);
            cost_add(&inverse.nodes.items[one->inverse].total, &nodes[one->origin].self);
            if (one->at == one->origin)
                cost_add(&inverse.nodes.items[one->inverse].self, &at->self);
            one->at = at->parent;
        }
        size_t kept = 0;
        array_each(one, &walks)
            if (one->at && inverse.nodes.items[one->inverse].total.cost >= min_cost)
                walks.items[kept++] = *one;
        walks.count = kept;
    }
    array_free(&walks);
    return inverse;
}

static int compare_totals(const void *left, const void *right)
{
    const call_node *a = *(call_node *const *)left, *b = *(call_node *const *)right;
    return COMPARE(a->total.cost, b->total.cost) ?: COMPARE(b, a);
}

static void link_first(call_tree *tree, call_node *node)
{
    call_node *parent = &tree->nodes.items[node->parent];
    node->next_sibling = parent->first_child;
    parent->first_child = node - tree->nodes.items;
}

void call_tree_link_unsorted(call_tree *tree)
{
    for (size_t i = tree->nodes.count; i-- > 1;)
        link_first(tree, &tree->nodes.items[i]);
}

void call_tree_link(call_tree *tree, double min_cost)
{
    ARRAY(call_node *) kept = {0};
    for (size_t i = 1; i < tree->nodes.count; i++)
        if (tree->nodes.items[i].total.cost >= min_cost)
            array_push(&kept, &tree->nodes.items[i]);
    array_sort(&kept, compare_totals);
    array_each(node, &kept)
        link_first(tree, *node);
    array_free(&kept);
}

uint32_t call_tree_next(const call_tree *tree, uint32_t node, uint32_t *left)
{
    const call_node *nodes = tree->nodes.items;
    *left = 0;
    if (nodes[node].first_child)
        return nodes[node].first_child;
    for (; node; node = nodes[node].parent) {
        ++*left;
        if (nodes[node].next_sibling)
            return nodes[node].next_sibling;
    }
    return 0;
}
