#include "analysis/timeline/found_phases.h"

#include <math.h>
#include <string.h>

#include "analysis/profile/call_tree.h"
#include "analysis/timeline/change_points.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    MOST_CLASSES = 128,
    FEWEST_IN_A_CLASS = 8,
    BLOCK_BITS = 8, /* Loops in one function are told apart when they lie in different blocks. */
    SHORTEST_NS = 50 * NS_PER_MS,
    SHORTEST_PARTS = 40, /* Of a long run. */
    SHORTEST_IDLE_NS = 100 * NS_PER_MS,
};

#define BLOCK_KEY (1U << 31)

/* A function that sets a phase apart must beat an outer one by this much to give the name. */
static const double naming_margin = 0.05;

typedef struct {
    code_names *names;
    ARRAY(const recording_sample *) samples; /* By time. */
    /* Keys are functions, each once on a path so that the depth of a recursion means nothing. The
     * leaves are blocks of addresses. */
    call_tree contexts;
    uint32_t *leaves;                   /* For each sampled frame of the recording. */
    const symbols_function **functions; /* By index. */
    uint32_t function_count;
    arena memory;
} finder;

static int compare_times(const void *left, const void *right)
{
    const recording_sample *const *a = left, *const *b = right;
    return COMPARE((*a)->time_ns, (*b)->time_ns);
}

static uint32_t enter_function(finder *find, uint32_t node, const symbols_function *function)
{
    for (uint32_t at = node; at; at = find->contexts.nodes.items[at].parent)
        if (find->contexts.nodes.items[at].key == function->index)
            return node;
    if (function->index >= find->function_count) {
        find->function_count = function->index + 1;
        find->functions =
            memory_resize(find->functions, find->function_count, sizeof *find->functions);
    }
    find->functions[function->index] = function;
    return call_tree_child(&find->contexts, node, function->index, false);
}

static void grow_contexts(finder *find)
{
    const recording *run = find->names->run;
    bool *used = arena_allocate(&find->memory, run->frames.count, sizeof *used);
    uint32_t *nodes = arena_allocate(&find->memory, run->frames.count, sizeof *nodes);
    find->leaves = arena_allocate(&find->memory, run->frames.count, sizeof *find->leaves);
    array_each(sample, &find->samples) {
        find->leaves[(*sample)->stack] = 1;
        for (uint32_t at = (*sample)->stack; !used[at]; at = run->frames.items[at].caller)
            used[at] = true;
    }
    for (size_t i = NODE_FIRST; i < run->frames.count; i++) {
        const recording_frame *frame = &run->frames.items[i];
        if (!used[i])
            continue;
        const symbols_location *place = code_names_location(find->names, frame->location);
        nodes[i] = nodes[frame->caller];
        for (uint32_t inner = place->frame_count; inner-- > 0;)
            nodes[i] = enter_function(find, nodes[i], place->frames[inner].function);
        uint32_t block = (uint32_t)(run->locations.items[frame->location].address >> BLOCK_BITS);
        if (find->leaves[i])
            find->leaves[i] = call_tree_child(&find->contexts, nodes[i], BLOCK_KEY | block, false);
    }
}

/* A context with enough samples is a class. The others pass theirs on to their callers. */
static classed_sample *classify(finder *find, uint32_t *class_count)
{
    size_t node_count = find->contexts.nodes.count, count = find->samples.count;
    size_t *left = arena_allocate(&find->memory, node_count, sizeof *left);
    uint32_t *classes = arena_allocate(&find->memory, node_count, sizeof *classes);
    array_each(sample, &find->samples)
        left[find->leaves[(*sample)->stack]]++;
    *class_count = 1;
    for (size_t i = node_count; i-- > 1;) {
        if (left[i] >= MAX(FEWEST_IN_A_CLASS, count / MOST_CLASSES))
            classes[i] = (*class_count)++;
        else
            left[find->contexts.nodes.items[i].parent] += left[i];
    }
    for (size_t i = 1; i < node_count; i++)
        classes[i] = classes[i] ?: classes[find->contexts.nodes.items[i].parent];

    classed_sample *classed = arena_allocate(&find->memory, count, sizeof *classed);
    for (size_t i = 0; i < count; i++) {
        const recording_sample *sample = find->samples.items[i];
        classed[i] = (classed_sample){sample->time_ns, classes[find->leaves[sample->stack]]};
    }
    return classed;
}

/* The run's length without its long waits. */
static uint64_t suitable_shortest(const finder *find)
{
    uint64_t busy_ns = 0;
    const recording_sample **samples = find->samples.items;
    for (size_t i = 1; i < find->samples.count; i++)
        busy_ns += MIN(samples[i]->time_ns - samples[i - 1]->time_ns, SHORTEST_IDLE_NS);
    return MAX(SHORTEST_NS, busy_ns / SHORTEST_PARTS);
}

/* A sample stands for the work just before it. A long wait ends a stretch. */
static void add_stretches(found_phases *found, const finder *find, const change_segment *segment)
{
    if (segment->kind == found->phases.count)
        array_push(&found->phases, (found_phase){0});
    found_phase *phase = &found->phases.items[segment->kind];
    for (size_t i = segment->start; i < segment->end; i++) {
        const recording_sample *sample = find->samples.items[i];
        uint64_t before_ns = i ? find->samples.items[i - 1]->time_ns : 0;
        uint64_t work_ns = find->names->run->cost_is_time ? (uint64_t)sample->cost : 0;
        uint64_t start_ns = sample->time_ns - MIN(work_ns, sample->time_ns - before_ns);
        bool waited = start_ns - before_ns > MAX(found->shortest_ns, SHORTEST_IDLE_NS);
        if (waited || i == segment->start) {
            if (i && !waited)
                found->stretches.items[found->stretches.count - 1].end_ns = start_ns;
            array_push(&found->stretches, (found_stretch){start_ns, start_ns, segment->kind});
        }
        found->stretches.items[found->stretches.count - 1].end_ns = sample->time_ns;
        phase->cost += sample->cost;
        phase->samples++;
    }
}

/* The parts of a phase's cost that each function has by itself and with what it calls. */
typedef struct {
    double *self, *total;
} function_shares;

static function_shares shares_of(finder *find, const change_segments *segments, uint32_t kind,
                                 double cost)
{
    function_shares shares = {arena_allocate(&find->memory, find->function_count, sizeof(double)),
                              arena_allocate(&find->memory, find->function_count, sizeof(double))};
    double *nodes = memory_allocate(find->contexts.nodes.count, sizeof *nodes);
    array_each(segment, segments) {
        for (size_t i = segment->start; segment->kind == kind && i < segment->end; i++) {
            const recording_sample *sample = find->samples.items[i];
            uint32_t location = find->names->run->frames.items[sample->stack].location;
            double share = cost > 0 ? sample->cost / cost : 0;
            shares.self[code_names_location(find->names, location)->frames->function->index] +=
                share;
            nodes[find->leaves[sample->stack]] += share;
        }
    }
    for (size_t i = find->contexts.nodes.count; i-- > 1;) {
        const call_node *node = &find->contexts.nodes.items[i];
        nodes[node->parent] += nodes[i];
        if (!(node->key & BLOCK_KEY))
            shares.total[node->key] += nodes[i];
    }
    free(nodes);
    return shares;
}

/* The function with the most of this phase beyond what it has of any other. Callers come first,
 * and a bare address counts for half. NULL when none stands out. */
static const char *distinctive_function(const finder *find, const function_shares *shares,
                                        size_t phase_count, size_t phase)
{
    const char *name = NULL;
    double best = 2 * naming_margin;
    array_each(node, &find->contexts.nodes) {
        if (node == find->contexts.nodes.items || node->key & BLOCK_KEY)
            continue;
        double elsewhere = phase_count == 1;
        for (size_t other = 0; other < phase_count; other++)
            elsewhere = fmax(elsewhere, other == phase ? 0 : shares[other].total[node->key]);
        const char *candidate = find->functions[node->key]->name;
        double lead =
            (shares[phase].total[node->key] - elsewhere) / (strstr(candidate, "+0x") ? 2 : 1);
        if (lead > best + naming_margin) {
            best = lead;
            name = candidate;
        }
    }
    return name;
}

static void name_phases(found_phases *found, finder *find, const change_segments *segments)
{
    size_t count = found->phases.count;
    function_shares *shares = arena_allocate(&find->memory, count, sizeof *shares);
    const char **plain = arena_allocate(&find->memory, count, sizeof *plain);
    for (uint32_t i = 0; i < count; i++)
        shares[i] = shares_of(find, segments, i, found->phases.items[i].cost);
    for (size_t i = 0; i < count; i++) {
        found_phase *phase = &found->phases.items[i];
        phase->hottest = "(unknown)";
        for (uint32_t function = 0; function < find->function_count; function++) {
            if (shares[i].self[function] > phase->hottest_share) {
                phase->hottest_share = shares[i].self[function];
                phase->hottest = find->functions[function]->name;
            }
        }
        plain[i] = distinctive_function(find, shares, count, i) ?: phase->hottest;
        unsigned number = 1;
        for (size_t earlier = 0; earlier < i; earlier++)
            number += strcmp(plain[earlier], plain[i]) == 0;
        phase->name =
            number == 1 ? plain[i] : arena_format(&found->memory, "%s #%u", plain[i], number);
    }
}

found_phases found_phases_in(code_names *names, const selection *chosen, uint64_t shortest_ns)
{
    finder find = {.names = names, .contexts = call_tree_new()};
    selection_each(thread, sample, chosen, names->run)
        array_push(&find.samples, sample);
    array_sort(&find.samples, compare_times);
    grow_contexts(&find);

    found_phases found = {.shortest_ns = shortest_ns ?: suitable_shortest(&find)};
    uint32_t class_count;
    const classed_sample *classed = classify(&find, &class_count);
    change_segments segments =
        change_points_find(classed, find.samples.count, class_count, found.shortest_ns);
    array_each(segment, &segments)
        add_stretches(&found, &find, segment);
    array_each(stretch, &found.stretches) {
        found.phases.items[stretch->phase].wall_ns += stretch->end_ns - stretch->start_ns;
        found.phases.items[stretch->phase].count++;
    }
    name_phases(&found, &find, &segments);

    array_free(&segments);
    array_free(&find.samples);
    call_tree_free(&find.contexts);
    free(find.functions);
    arena_free(&find.memory);
    return found;
}

void found_phases_free(found_phases *found)
{
    array_free(&found->phases);
    array_free(&found->stretches);
    arena_free(&found->memory);
}

uint32_t found_phases_at(const found_phases *found, uint64_t time_ns)
{
    size_t low = 0, high = found->stretches.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (found->stretches.items[middle].end_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return found->stretches.items[low].phase;
}
