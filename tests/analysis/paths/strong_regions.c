/* Strong regions, against their definition: random walks from the entry to an exit pass two nodes
 * equally often, every time, exactly when they share a region. */
#include "analysis/paths/trace/strong_regions.h"

#include <criterion/criterion.h>

#include "support/random.h"

enum { MAX_NODES = 9, GRAPHS = 300, WALKS = 600 };

static uint64_t draws;

static uint32_t draw(uint32_t limit)
{
    return (uint32_t)random_below(&draws, limit);
}

/* Each node leads to the next, so all can be reached and can reach the exit. */
static region_graph random_graph(void)
{
    region_graph graph = {0};
    uint32_t count = 2 + draw(MAX_NODES - 1);
    for (uint32_t i = 0; i < count; i++) {
        array_push(&graph.nodes, (region_node){.is_entry = i == 0, .is_exit = i + 1 == count});
        if (i + 1 < count)
            array_push(&graph.edges, (region_edge){i, i + 1});
        if (i + 1 < count && draw(3) == 0)
            array_push(&graph.edges, (region_edge){i, draw(count)});
    }
    return graph;
}

static uint32_t random_successor(const region_graph *graph, uint32_t node)
{
    uint32_t chosen = 0, seen = 0;
    array_each(edge, &graph->edges)
        if (edge->from == node && draw(++seen) == 0)
            chosen = edge->to;
    return chosen;
}

static void check_walk(const region_graph *graph, bool differ[MAX_NODES][MAX_NODES])
{
    const region_node *nodes = graph->nodes.items;
    uint32_t passes[MAX_NODES] = {0}, since_loop_head = 0;
    for (uint32_t node = 0;; node = random_successor(graph, node)) {
        passes[node]++;
        since_loop_head = nodes[node].heads_loop ? 0 : since_loop_head + 1;
        if (since_loop_head > graph->nodes.count || passes[nodes[node].head] == 0)
            cr_assert_fail("a cycle has no head, or a region's head does not come first");
        if (nodes[node].is_exit)
            break;
    }
    for (size_t a = 0; a < graph->nodes.count; a++)
        for (size_t b = 0; b < a; b++)
            differ[a][b] |= passes[a] != passes[b];
}

Test(strong_regions, nodes_share_a_region_when_every_walk_passes_them_equally_often)
{
    for (unsigned i = 0; i < GRAPHS; i++) {
        region_graph graph = random_graph();
        strong_regions_find(&graph);
        bool differ[MAX_NODES][MAX_NODES] = {0};
        for (unsigned walk = 0; walk < WALKS; walk++)
            check_walk(&graph, differ);
        for (size_t a = 0; a < graph.nodes.count; a++)
            for (size_t b = 0; b < a; b++)
                if (differ[a][b] == (graph.nodes.items[a].head == graph.nodes.items[b].head))
                    cr_assert_fail("graph %u, nodes %zu and %zu", i, a, b);
        array_free(&graph.nodes);
        array_free(&graph.edges);
    }
}
