#include "analysis/timeline/sharing.h"

#include <math.h>

#include "analysis/timeline/found_phases.h"
#include "analysis/timeline/quantities.h"
#include "analysis/timeline/timeline.h"
#include "base/macros.h"
#include "base/units.h"

enum { MOST_SLICES = 100000 };

static const double good_below = 0.25, fair_below = 0.6;

const resource_definition resource_definitions[RESOURCE_COUNT] = {
    [RESOURCE_CPU] = {"cpu", "CPUs", "cpu", NAN},
    [RESOURCE_CACHE] = {"ll_misses", "last-level cache", "ll-misses", 2e7},
    [RESOURCE_FAULTS] = {"faults", "page faults", "faults", 2e5},
    [RESOURCE_DISK] = {"major_faults", "paging from disk", "major_faults", 500},
    [RESOURCE_KERNEL] = {"system", "kernel time", "system", 2},
};

static int compare_stretches(const void *left, const void *right)
{
    const found_stretch *a = left, *b = right;
    return COMPARE(a->phase, b->phase) ?: COMPARE(a->start_ns, b->start_ns);
}

/* The program's own phases, in the shape of found ones. Their stretches may overlap. */
static found_phases marked_phases(const recording *run, const selection *chosen)
{
    found_phases marked = {0};
    array_each(phase, &run->phases)
        array_push(&marked.phases, (found_phase){.name = phase->path});
    for (size_t i = 0; i < run->threads.count; i++)
        array_each(instance, &run->threads.items[i].instances)
            if (chosen->threads[i] && chosen->phases[instance->phase])
                array_push(&marked.stretches,
                           (found_stretch){instance->start_ns, instance->end_ns, instance->phase});
    return marked;
}

/* A phase's rates times their nanoseconds, and the nanoseconds for which each is known. */
typedef struct {
    double sums[RESOURCE_COUNT], known_ns[RESOURCE_COUNT];
    uint64_t wall_ns, until_ns;
} usage;

static void add_stretch(usage *sum, const timeline *rates, const found_stretch *stretch)
{
    const timeline_lane *lane = rates->lanes.items;
    uint64_t at_ns = MAX(MAX(stretch->start_ns, sum->until_ns), rates->start_ns);
    for (uint64_t end_ns = MIN(stretch->end_ns, rates->end_ns); at_ns < end_ns;) {
        size_t point = (at_ns - rates->start_ns) / rates->interval_ns;
        uint64_t length_ns = MIN(timeline_point_span(rates, lane, point).end_ns, end_ns) - at_ns;
        for (size_t i = 0; i < RESOURCE_COUNT; i++) {
            if (isnan(lane->points[i][point]))
                continue;
            sum->sums[i] += lane->points[i][point] * (double)length_ns;
            sum->known_ns[i] += (double)length_ns;
        }
        sum->wall_ns += length_ns;
        sum->until_ns = at_ns += length_ns;
    }
}

static int compare_lengths(const void *left, const void *right)
{
    return COMPARE(((const phase_demand *)right)->wall_ns, ((const phase_demand *)left)->wall_ns);
}

static void add_phases(program_demand *demand, found_phases *phases, const timeline *rates)
{
    usage *sums = memory_allocate(phases->phases.count, sizeof *sums);
    array_sort(&phases->stretches, compare_stretches);
    array_each(stretch, &phases->stretches)
        add_stretch(&sums[stretch->phase], rates, stretch);
    for (size_t i = 0; i < phases->phases.count; i++) {
        phase_demand phase = {arena_format(&demand->memory, "%s", phases->phases.items[i].name),
                              .wall_ns = sums[i].wall_ns};
        for (size_t which = 0; which < RESOURCE_COUNT; which++)
            phase.rates[which] =
                sums[i].known_ns[which] > 0 ? sums[i].sums[which] / sums[i].known_ns[which] : NAN;
        if (phase.wall_ns)
            array_push(&demand->phases, phase);
    }
    free(sums);
    array_sort(&demand->phases, compare_lengths);
    demand->left_out = demand->phases.count - MIN(demand->phases.count, SHARING_MAX_PHASES);
    demand->phases.count -= demand->left_out;
}

bool sharing_measure(program_demand *demand, code_names *names, const selection *chosen,
                     uint64_t shortest_ns, failure *why)
{
    const recording *run = names->run;
    *demand = (program_demand){0};
    const char *metrics[RESOURCE_COUNT], *gap = "0/0";
    quantities known = quantities_of(run, &demand->memory);
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        const char *name = resource_definitions[i].quantity;
        bool is_counted = quantities_find(&known, name) != RECORDING_NONE;
        metrics[i] = is_counted ? arena_format(&demand->memory, "'%s'/wall", name) : gap;
    }
    /* A busy machine gave the program less than it asked for. */
    if (!chosen->by_code && !chosen->filter.phase)
        metrics[RESOURCE_CPU] = "(cpu+preempted)/wall";
    array_free(&known);

    timeline rates;
    timeline_query query = {metrics, RESOURCE_COUNT, SPLIT_ALL,
                            timeline_round_interval(run, &chosen->filter, MOST_SLICES)};
    bool built = timeline_build(&rates, run, chosen, &query, why);
    if (built) {
        found_phases phases = marked_phases(run, chosen);
        demand->are_marked = phases.stretches.count;
        if (!demand->are_marked) {
            found_phases_free(&phases);
            phases = found_phases_in(names, chosen, shortest_ns);
        }
        add_phases(demand, &phases, &rates);
        found_phases_free(&phases);
    }
    timeline_free(&rates);
    return built;
}

void sharing_free(program_demand *demand)
{
    array_free(&demand->phases);
    arena_free(&demand->memory);
}

/* For CPUs, the part of the lighter demand, or of one CPU, that does not fit. Otherwise, how
 * heavily the lighter side uses the resource: it takes two to contend. */
static double conflict_over(sharing_resource which, double a, double b, double cores)
{
    if (isnan(a) || isnan(b))
        return 0;
    double lighter = fmin(a, b);
    if (which == RESOURCE_CPU)
        return fmax(fmin(a + b - cores, lighter), 0) / fmax(lighter, 1);
    return fmin(lighter / resource_definitions[which].heavy, 1);
}

static double load_of(const phase_pair *pair)
{
    return pair->sides[0]->rates[RESOURCE_CPU] + pair->sides[1]->rates[RESOURCE_CPU];
}

static phase_pair judge(const phase_demand *a, const phase_demand *b, double cores)
{
    phase_pair pair = {.sides = {a, b}};
    for (sharing_resource which = 0; which < RESOURCE_COUNT; which++) {
        double conflict = conflict_over(which, a->rates[which], b->rates[which], cores);
        if (conflict > pair.conflict) {
            pair.conflict = conflict;
            pair.worst = which;
        }
    }
    double lighter = fmin(a->rates[RESOURCE_CPU], b->rates[RESOURCE_CPU]);
    pair.slowdown = fmax(load_of(&pair), cores) / fmax(lighter, cores);
    pair.fit = pair.conflict < good_below ? "good" : pair.conflict < fair_below ? "fair" : "poor";
    return pair;
}

static int compare_pairs(const void *left, const void *right)
{
    const phase_pair *a = left, *b = right;
    return COMPARE(a->conflict, b->conflict)
               ?: COMPARE(load_of(a), load_of(b))
                      ?: COMPARE(a->sides[0], b->sides[0]) ?: COMPARE(a->sides[1], b->sides[1]);
}

phase_pairs sharing_rank(const program_demand programs[2], double cores)
{
    phase_pairs pairs = {0};
    array_each(a, &programs[0].phases)
        array_each(b, &programs[1].phases)
            array_push(&pairs, judge(a, b, cores));
    array_sort(&pairs, compare_pairs);
    return pairs;
}
