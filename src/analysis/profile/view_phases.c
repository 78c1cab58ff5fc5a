/* The view of phases: their costs, their durations and the counters that lie inside them.
 * Until the end there is a row for each of the recording's phases, at the same index. */
#include <math.h>

#include "analysis/profile/spread.h"
#include "base/macros.h"

/* The instances of a phase that the filter takes. */
typedef struct {
    ARRAY(uint64_t) whole_ns; /* Of those that ended, and lie all inside its span. */
    double ended, ended_ns;   /* Of those that overlap the span, and as far as they do. */
    double open, open_ns;
} instance_tally;

static void tally_instance(instance_tally *tally, const recording_instance *instance,
                           const profile_filter *filter)
{
    if (instance->end_ns < filter->from_ns || instance->start_ns >= filter->to_ns)
        return;
    uint64_t inside_ns =
        MIN(instance->end_ns, filter->to_ns) - MAX(instance->start_ns, filter->from_ns);
    *(instance->open ? &tally->open : &tally->ended) += 1;
    *(instance->open ? &tally->open_ns : &tally->ended_ns) += (double)inside_ns;
    if (!instance->open && inside_ns == instance->end_ns - instance->start_ns)
        array_push(&tally->whole_ns, inside_ns);
}

static int compare_durations(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return COMPARE(*a, *b);
}

/* The duration with this rank, from 1. Past the histogram's end, the longest are all logged. */
static double duration_at(const recording_phase *phase, const instance_tally *tally, double rank)
{
    unsigned bucket = 0;
    for (double seen = 0; bucket < DURATION_BUCKETS - 1; bucket++)
        if ((seen += (double)phase->durations[bucket]) >= rank)
            break;
    double longer = (double)phase->count - rank;
    if (bucket < DURATION_BUCKETS - 1)
        return (double)(duration_bucket_start(bucket) + duration_bucket_start(bucket + 1) - 1) / 2;
    if (longer < 0 || longer >= (double)tally->whole_ns.count)
        return NAN;
    return (double)tally->whole_ns.items[tally->whole_ns.count - 1 - (size_t)longer];
}

static profile_durations durations_of(const recording_phase *phase, instance_tally *tally,
                                      bool filtered)
{
    bool all_logged = phase->logged >= phase->count;
    if (filtered && !all_logged)
        return (profile_durations){NAN, NAN, NAN, NAN, NAN, false};
    bool from_log = filtered || phase->logged > phase->count;
    profile_durations result = {
        .count = (from_log ? tally->ended : (double)phase->count) + tally->open,
        .open = tally->open,
        .wall = (from_log ? tally->ended_ns : (double)phase->total_ns) + tally->open_ns,
        .median = NAN,
        .p99 = NAN,
        .approximate = !all_logged,
    };
    array_sort(&tally->whole_ns, compare_durations);
    const uint64_t *sorted = tally->whole_ns.items;
    size_t count = tally->whole_ns.count;
    if (!all_logged) {
        result.median = duration_at(phase, tally, ceil((double)phase->count / 2));
        result.p99 = duration_at(phase, tally, ceil((double)phase->count * 99 / 100));
    } else if (count) {
        size_t lower = (count - 1) / 2, upper = count / 2, rank = (count * 99 + 99) / 100;
        result.median = ((double)sorted[lower] + (double)sorted[upper]) / 2;
        result.p99 = (double)sorted[rank - 1];
    }
    return result;
}

profile_durations *profile_phase_durations(arena *memory, const selection *chosen)
{
    const recording *run = chosen->run;
    instance_tally *tallies = memory_allocate(run->phases.count, sizeof *tallies);
    for (size_t i = 0; i < run->threads.count; i++)
        if (chosen->threads[i])
            array_each(instance, &run->threads.items[i].instances)
                tally_instance(&tallies[instance->phase], instance, &chosen->filter);

    profile_durations *all = arena_allocate(memory, run->phases.count, sizeof *all);
    for (size_t i = 1; i < run->phases.count; i++) {
        all[i] =
            durations_of(&run->phases.items[i], &tallies[i], chosen->by_time || chosen->by_owner);
        array_free(&tallies[i].whole_ns);
    }
    free(tallies);
    return all;
}

static void add_durations(builder *build)
{
    profile *result = build->result;
    profile_durations *all = profile_phase_durations(&result->memory, &build->chosen);
    bool any_unknown = false;
    for (size_t i = 1; i < build->run->phases.count; i++) {
        any_unknown |= isnan(all[i].count) && build->chosen.phases[i];
        result->rows.items[i].durations = isnan(all[i].count) ? NULL : &all[i];
    }
    if (any_unknown)
        array_push(&result->notes, "phases that ran too often to be logged one by one have no "
                                   "count or wall time under a filter");
}

/* The last instance of the phase, or else of an earlier one, that starts by `time_ns`; or NULL. */
static const recording_instance *instance_before(const recording_thread *thread, uint32_t phase,
                                                 uint64_t time_ns)
{
    size_t low = 0, high = thread->instances.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const recording_instance *at = &thread->instances.items[middle];
        if (at->phase < phase || (at->phase == phase && at->start_ns <= time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &thread->instances.items[low - 1] : NULL;
}

static bool spans(const recording_thread *thread, uint32_t phase,
                  const recording_interval *interval)
{
    const recording_instance *found = instance_before(thread, phase, interval->start_ns);
    return found && found->phase == phase && found->end_ns >= interval->end_ns;
}

static uint32_t common_phase(const recording *run, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *later = a > b ? &a : &b;
        *later = run->phases.items[*later].parent;
    }
    return a;
}

/* Samples can all fall in a phase by chance, so an instance must span the interval too: the
 * thread's own, or the main thread's, whose phase it takes when it has none. */
static uint32_t phase_around(const recording *run, const recording_thread *thread, uint32_t phase,
                             const recording_interval *interval)
{
    uint32_t main_thread = run->processes.items[thread->process].main_thread;
    while (phase && !spans(thread, phase, interval) &&
           (main_thread == RECORDING_NONE ||
            !spans(&run->threads.items[main_thread], phase, interval)))
        phase = run->phases.items[phase].parent;
    return phase;
}

/* `covered` gathers the cost of the samples in each phase's intervals. */
static void add_thread_counters(builder *build, const recording_thread *thread, double *covered)
{
    const recording *run = build->run;
    intervals_each(interval, run, thread) {
        if (!interval->samples.count || !builder_takes_interval(build, interval))
            continue;
        uint32_t phase = interval->samples.items[0].phase;
        double cost = 0;
        array_each(sample, &interval->samples) {
            phase = common_phase(run, phase, sample->phase);
            cost += sample->cost;
        }
        for (phase = phase_around(run, thread, phase, interval); phase;
             phase = run->phases.items[phase].parent) {
            builder_add_counters(build, &build->result->rows.items[phase], &interval->counters);
            covered[phase] += cost;
        }
    }
}

static void add_counters(builder *build)
{
    const recording *run = build->run;
    double *covered = memory_allocate(run->phases.count, sizeof *covered);
    for (size_t i = 0; i < run->threads.count; i++)
        if (build->chosen.threads[i])
            add_thread_counters(build, &run->threads.items[i], covered);

    bool any_without = false;
    for (size_t i = 1; i < run->phases.count; i++) {
        profile_row *row = &build->result->rows.items[i];
        if (row->counters && row->total.cost > 0)
            row->counter_coverage = MIN(covered[i] / row->total.cost, 1);
        any_without |= !row->counters && build->chosen.phases[i];
    }
    free(covered);
    if (any_without)
        array_push(&build->result->notes,
                   "a phase has counters only if it lasts for a whole interval: record with a "
                   "shorter --interval");
}

static uint32_t row_of_sample(const recording_sample *sample, const void *context)
{
    (void)context;
    return sample->phase;
}

static void add_costs(builder *build)
{
    const recording *run = build->run;
    profile_row *rows = build->result->rows.items;
    selection_each(thread, sample, &build->chosen, run)
        cost_add_sample(&rows[sample->phase].self, sample);
    if (build->query->with_variances)
        builder_add_variances(build, row_of_sample, NULL);
    cost_add_unsampled(&rows[0].self, &build->result->unsampled);
    for (size_t i = run->phases.count; i-- > 0;) {
        cost_add(&rows[i].total, &rows[i].self);
        if (run->phases.items[i].parent)
            cost_add(&rows[run->phases.items[i].parent].total, &rows[i].total);
    }
}

static void add_spreads(builder *build)
{
    spread_tree tree = {0};
    for (uint32_t i = 0; i < build->run->phases.count; i++)
        array_push(&tree.nodes, (spread_node){build->run->phases.items[i].parent, i, false});
    spread_costs(build, &tree);
    array_free(&tree.nodes);
    if (!build->chosen.by_code)
        spread_phase_walls(build);
}

static void drop_empty_rows(builder *build)
{
    profile *result = build->result;
    size_t kept = 0;
    for (size_t i = 0; i < result->rows.count; i++) {
        const profile_row *row = &result->rows.items[i];
        bool ran = row->durations && row->durations->count > 0;
        if (build->chosen.phases[i] && (ran || row->total.cost > 0 || row->total.samples > 0))
            result->rows.items[kept++] = *row;
    }
    result->rows.count = kept;
}

void view_phases(builder *build)
{
    profile *result = build->result;
    array_each(phase, &build->run->phases)
        builder_add_row(build, phase->path)->depth = phase->depth;

    result->has_costs = !build->run->sections_only;
    if (result->has_costs)
        add_costs(build);
    else
        array_push(&result->notes, "--sections-only keeps no samples, so phases have no costs");

    if (build->chosen.by_code) {
        array_push(&result->notes, "counts and wall times belong to whole phases, so --module, "
                                   "--function and --cpu leave them out");
    } else {
        add_durations(build);
        if (build->run->counter_names.count && result->has_costs &&
            build->chosen.filter.cost == COST_CPU) /* Their coverage is a share of that. */
            add_counters(build);
    }
    if (builder_wants_spreads(build))
        add_spreads(build);
    drop_empty_rows(build);
}
