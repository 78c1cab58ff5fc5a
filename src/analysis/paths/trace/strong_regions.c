/* Nodes share a strong region exactly when they lie on the same cycles, once each exit is joined to
 * the entries and directions are ignored. Each edge outside a spanning tree closes one cycle, and
 * gets a random label. The XOR of the labels of the cycles through a node then names its region. */
#include "analysis/paths/trace/strong_regions.h"

#include "base/hash.h"
#include "base/macros.h"
#include "base/map.h"

typedef enum { UNSEEN, OPEN, CLOSED } visit_state;

typedef struct {
    size_t next_edge, end_edge;
    uint64_t entering, leaving; /* The labels of cycles that end above it, and at or below it. */
    uint32_t tree;
    visit_state state;
} visit;

typedef struct {
    region_graph *graph;
    visit *visits;
    ARRAY(uint32_t) open, preorder;
    uint64_t labels;
} search;

static uint64_t new_label(search *self)
{
    return hash_mix(++self->labels);
}

static void open_node(search *self, uint32_t node, uint32_t tree)
{
    visit *opened = &self->visits[node];
    opened->state = OPEN;
    opened->tree = tree;
    if (self->graph->nodes.items[node].is_exit || opened->next_edge == opened->end_edge)
        opened->leaving ^= new_label(self);
    array_push(&self->open, node);
    array_push(&self->preorder, node);
}

/* Depth first. `parents` gets the spanning tree. */
static void search_from(search *self, uint32_t root, uint32_t *parents)
{
    parents[root] = root;
    open_node(self, root, root);
    while (self->open.count) {
        uint32_t node = self->open.items[self->open.count - 1];
        visit *from = &self->visits[node];
        if (from->next_edge == from->end_edge) {
            from->state = CLOSED;
            self->open.count--;
            continue;
        }
        uint32_t next = self->graph->edges.items[from->next_edge++].to;
        visit *to = &self->visits[next];
        if (to->state == UNSEEN) {
            parents[next] = node;
            open_node(self, next, root);
            continue;
        }
        uint64_t label = new_label(self);
        from->leaving ^= label;
        to->entering ^= label;
        self->graph->nodes.items[next].heads_loop |= to->state == OPEN;
    }
}

static void search_all(search *self, uint32_t *parents)
{
    region_node *nodes = self->graph->nodes.items;
    for (uint32_t i = 0; i < self->graph->nodes.count; i++) {
        if (nodes[i].is_entry && self->visits[i].state == UNSEEN)
            search_from(self, i, parents);
        else if (nodes[i].is_entry)
            self->visits[i].entering ^= new_label(self);
    }
    for (uint32_t i = 0; i < self->graph->nodes.count; i++) {
        if (self->visits[i].state == UNSEEN) {
            nodes[i].is_entry = true;
            search_from(self, i, parents);
        }
    }
}

static void group_by_label(search *self, const uint32_t *parents)
{
    for (size_t i = self->preorder.count; i-- > 0;) {
        uint32_t node = self->preorder.items[i];
        if (parents[node] != node)
            self->visits[parents[node]].leaving ^=
                self->visits[node].leaving ^ self->visits[node].entering;
    }
    region_node *nodes = self->graph->nodes.items;
    map heads = {0};
    array_each(node, &self->preorder) {
        const visit *seen = &self->visits[*node];
        nodes[*node].head = map_intern(&heads, seen->tree, seen->leaving, *node);
        nodes[nodes[*node].head].size++;
    }
    map_free(&heads);
}

static int compare_edges(const void *left, const void *right)
{
    const region_edge *a = left, *b = right;
    return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

void strong_regions_find(region_graph *graph)
{
    search self = {.graph = graph, .visits = memory_allocate(graph->nodes.count, sizeof(visit))};
    array_sort(&graph->edges, compare_edges);
    for (size_t i = graph->edges.count; i-- > 0;) {
        visit *from = &self.visits[graph->edges.items[i].from];
        from->next_edge = i;
        from->end_edge = MAX(from->end_edge, i + 1);
    }
    uint32_t *parents = memory_allocate(graph->nodes.count, sizeof *parents);
    search_all(&self, parents);
    group_by_label(&self, parents);
    free(parents);
    free(self.visits);
    array_free(&self.open);
    array_free(&self.preorder);
}
