/* Names each found phase after the function that sets it apart. */
#include <math.h>
#include <string.h>

#include "analysis/timeline/phase_finder.h"

/* A function that sets a phase apart must beat an outer one by this much to give the name. */
static const double naming_margin = 0.05;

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
            const finder_sample *sample = &find->samples.items[i];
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

void phase_finder_name(found_phases *found, finder *find, const change_segments *segments)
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
