#include "analysis/profile/profile.h"

#include <math.h>
#include <string.h>

#include "analysis/profile/builder.h"
#include "analysis/profile/cut_stacks.h"
#include "analysis/profile/heap_notes.h"
#include "analysis/profile/row_tree.h"
#include "analysis/profile/sampling_notes.h"
#include "base/macros.h"
#include "perf/event.h"

static const struct {
    void (*add_rows)(builder *build);
    bool works_without_samples;
} views[] = {
    [VIEW_FUNCTION] = {view_code, false},    [VIEW_SECTION] = {view_sections, true},
    [VIEW_LINE] = {view_code, false},        [VIEW_MODULE] = {view_code, true},
    [VIEW_THREAD] = {view_threads, false},   [VIEW_PHASE] = {view_phases, true},
    [VIEW_PROCESS] = {view_processes, true}, [VIEW_CPU] = {view_cpus, false},
    [VIEW_RANK] = {view_ranks, true},        [VIEW_TOP_DOWN] = {view_tree, false},
    [VIEW_BOTTOM_UP] = {view_tree, false},   [VIEW_REASON] = {view_reasons, false},
    [VIEW_LOCK] = {view_locks, false},       [VIEW_DATA] = {NULL, false},
};

profile_cost cost_of_leaf(const section *leaf)
{
    return (profile_cost){.cost = leaf->cost,
                          .system = leaf->system_cost,
                          .samples = leaf->hits,
                          .squares = leaf->hits > 0 ? leaf->cost * leaf->cost / leaf->hits : 0};
}

bool builder_takes_section(const builder *build, const recording_section *part)
{
    return build->chosen.processes[part->process] && build->chosen.modules[part->leaf.module];
}

profile_row *builder_add_row(builder *build, const char *name)
{
    return array_push(&build->result->rows,
                      (profile_row){.name = name, .cpu = RECORDING_NONE, .counter_coverage = NAN});
}

static uint32_t add_counted_row(builder *build, unsigned kind, double cost)
{
    profile_row *row = builder_add_row(build, unsampled_row_name(kind));
    cost_add_counted(&row->self, cost);
    row->self.system = unsampled_is_in_kernel(kind) ? cost : 0;
    row->total = row->self;
    row->counted = true;
    return build->result->rows.count - 1;
}

counted_rows builder_add_counted_rows(builder *build, const unsampled_costs *costs, double min_cost)
{
    counted_rows rows;
    for (unsigned kind = 0; kind < UNSAMPLED_KINDS; kind++)
        rows.of[kind] = costs->of[kind] < MAX(min_cost, 0.5)
                            ? RECORDING_NONE
                            : add_counted_row(build, kind, costs->of[kind]);
    return rows;
}

void builder_add_counters(builder *build, profile_row *row, const counter_set *counters)
{
    if (counters)
        counter_sum_add(&row->counters, counters, &build->counters, &build->result->memory);
}

bool builder_takes_interval(const builder *build, const recording_interval *interval)
{
    return interval->has_reading && interval->start_ns >= build->chosen.filter.from_ns &&
           interval->end_ns <= build->chosen.filter.to_ns &&
           !intervals_lack_samples(&interval->counters);
}

static void add_up_samples(builder *build)
{
    const recording *run = build->run;
    profile *result = build->result;
    selection_each(thread, sample, &build->chosen, run)
        cost_add_sample(&build->stacks[sample->stack], sample);
    cut_stacks_mark(build);
    for (size_t i = run->frames.count; i-- > NODE_FIRST;) {
        cost_add(&result->total, &build->stacks[i]);
        build->passes[i] += build->stacks[i].samples;
        build->passes[run->frames.items[i].caller] += build->passes[i];
    }
    bool has_stacks =
        result->total.samples > 0 && recording_has_flag(run, PROCESS_STACKS) && !run->sections_only;
    result->whole_stacks = has_stacks ? build->passes[NODE_WHOLE] / result->total.samples : NAN;

    array_each(part, &run->sections) {
        profile_cost cost = cost_of_leaf(&part->leaf);
        if (builder_takes_section(build, part))
            cost_add(&result->total, &cost);
    }
}

static void add_up_unsampled(builder *build)
{
    const recording *run = build->run;
    const selection *chosen = &build->chosen;
    build->takes_unsampled = selection_takes_unsampled(chosen);
    profile *result = build->result;
    double inferred = 0, sampled = 0;
    array_each(thread, &run->threads) {
        if (!chosen->threads[thread - run->threads.items])
            continue;
        thread_totals totals = cost_of_thread(chosen->cost, thread);
        inferred += totals.inferred;
        sampled += totals.sampled;
    }
    result->unsampled = selection_unsampled(chosen);
    cost_add_unsampled(&result->total, &result->unsampled);
    result->inferred = inferred > 0 ? inferred / sampled : 0;
}

static int compare_identities(const profile_row *a, const profile_row *b)
{
    if (a->rank && b->rank)
        return COMPARE(a->rank->number, b->rank->number);
    return strcmp(a->name, b->name)
               ?: strcmp(a->module ?: "", b->module ?: "") ?: COMPARE(a->line, b->line);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const profile_row *a = left, *b = right;
    int by_self = COMPARE(b->self.cost, a->self.cost),
        by_total = COMPARE(b->total.cost, a->total.cost);
    int by_wall = a->durations && b->durations ? COMPARE(b->durations->wall, a->durations->wall)
                                               : !a->durations - !b->durations;
    profile_order order = *(const profile_order *)context;
    int first = order == ORDER_TOTAL    ? by_total
                : order == ORDER_SYSTEM ? COMPARE(b->self.system, a->self.system)
                : order == ORDER_NAME   ? compare_identities(a, b)
                                        : by_self;
    return first ?: by_self ?: by_total ?: by_wall ?: compare_identities(a, b);
}

static bool check_query(const recording *run, const profile_query *query, failure *why)
{
    const profile_filter *filter = &query->filter;
    if (query->view == VIEW_RANK && !run->ranks.count)
        return fail(
            why, "this recording has no ranks: use --by process, or record under mpirun or srun");
    if (query->view == VIEW_CPU && cost_has_stream(cost_definition(filter->cost), STREAM_WAIT))
        return fail(why, "a thread that waits is on no CPU: leave out --cost, or use --by reason");
    if (!run->sections_only)
        return true;
    if (!views[query->view].works_without_samples)
        return fail(why,
                    "this recording was made with --sections-only, so it has no samples: use "
                    "--by section, module, process, rank or phase, or record again without it");
    bool fits = query->view == VIEW_PHASE ? !filter->process && !filter->rank && !filter->module
                                          : !filter->phase;
    if (!fits || filter->thread || filter->function || filter->from_ns ||
        filter->to_ns < UINT64_MAX || filter->cpu < UINT64_MAX)
        return fail(
            why, "this recording was made with --sections-only, so it has no samples to "
                 "filter: its costs take only --process, --rank and --module, its phases --phase");
    return true;
}

static void note_lack_of_event(profile *result)
{
    const recording *run = result->run;
    if (!cost_has_stream(result->cost, STREAM_CPU) || recording_samples_time(run) ||
        recording_has_note(run, NOTE_USED_EVENT))
        return;
    array_each(process, &run->processes) {
        bool was_counted = process->notes & NOTE_EVENT_UNSAFE;
        if (!(process->notes & NOTE_NO_SOURCE) || was_counted || result->lacks_event)
            continue;
        result->lacks_event = true;
        result->has_costs = false;
        array_push(&result->notes,
                   arena_format(&result->memory,
                                "there are no costs: %s could not be sampled, because %s",
                                run->event,
                                process->notes & NOTE_FILTER_MAY_KILL
                                    ? "a seccomp filter might kill the program for it"
                                    : event_explain_error(process->event_error)));
    }
}

static void add_rows(builder *build)
{
    profile *result = build->result;
    build->stacks = memory_allocate(build->run->frames.count, sizeof *build->stacks);
    build->passes = memory_allocate(build->run->frames.count, sizeof *build->passes);
    result->cost = build->chosen.cost;
    result->rank_count = build->chosen.rank_count;
    add_up_samples(build);
    add_up_unsampled(build);
    (views[result->view].add_rows ?: build->query->add_rows)(build);
    note_lack_of_event(result);
    if (result->has_costs)
        sampling_notes_add(result);
    if (!build->query->is_bare)
        heap_notes_add(build);
    cut_stacks_explain(build);
    free(build->stacks);
    free(build->passes);

    profile_order order = build->query->order;
    result->is_tree = result->view >= VIEW_TOP_DOWN;
    result->is_trimmed =
        build->names->trimmed && result->view != VIEW_LOCK && result->view != VIEW_DATA;
    if (build->query->as_tree)
        row_tree_arrange(result);
    if (!result->is_tree && result->rows.count)
        qsort_r(result->rows.items, result->rows.count, sizeof(profile_row), compare_rows, &order);
}

bool profile_build(profile *result, code_names *names, const profile_query *query, failure *why)
{
    *result =
        (profile){.run = names->run, .view = query->view, .order = query->order, .has_costs = true};
    builder build = {.result = result,
                     .query = query,
                     .run = names->run,
                     .names = names,
                     .counters = counter_layout_of(names->run)};
    profile_filter filter = query->filter;
    if ((query->view == VIEW_REASON || query->view == VIEW_LOCK) && filter.cost == COST_CPU)
        filter.cost = COST_WAIT;
    bool possible =
        check_query(names->run, query, why) && selection_make(&build.chosen, names, &filter, why);
    if (possible)
        add_rows(&build);
    selection_free(&build.chosen);
    return possible;
}

void profile_free(profile *result)
{
    array_free(&result->rows);
    array_free(&result->notes);
    arena_free(&result->memory);
}

/* The variance of a weighted proportion. As in Agresti and Coull's interval, two typical samples
 * are added to each side, so that a share near 0 or 1 does not look certain. What is
 * inferred may all belong to the other side, which is likeliest for a share near a half. */
double profile_error(const profile *result, const profile_cost *part)
{
    const profile_cost *all = &result->total;
    double sampled = all->cost - all->counted;
    if (!(sampled > 0 && (all->squares > 0 || result->cost->grain > 0)))
        return NAN;
    double typical = MAX(all->squares / sampled, result->cost->grain);
    double weight = sampled + 4 * typical;
    double share = (part->cost - part->counted + 2 * typical) / weight;
    double inside = part->squares + 2 * typical * typical;
    double outside = MAX(all->squares - part->squares, 0) + 2 * typical * typical;
    double deviation = sqrt(inside * (1 - share) * (1 - share) + outside * share * share) / weight;
    double doubt = 2 * result->inferred * share * (1 - share);
    return hypot(1.96 * deviation, doubt) * sampled / all->cost;
}

double profile_margin(const profile *result, const profile_cost *part)
{
    return cost_margin(result->cost, part->squares);
}
