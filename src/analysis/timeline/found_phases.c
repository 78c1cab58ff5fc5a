#include "analysis/timeline/found_phases.h"

#include "analysis/profile/stack_fold.h"
#include "analysis/recording/intervals.h"
#include "analysis/timeline/phase_finder.h"
#include "base/macros.h"
#include "base/units.h"

enum {
    MOST_CLASSES = 128,    /* More would leave too few samples in each to compare two mixes by. */
    FEWEST_IN_A_CLASS = 8, /* Smaller counts are mostly chance. */
    BLOCK_BITS = 8, /* Loops in one function are told apart when they lie in different blocks. */
    SHORTEST_NS = 50 * NS_PER_MS, /* The shortest phase: some 50 samples at the usual rate. */
    SHORTEST_PARTS = 40, /* In a long run, a phase is at least 1/40 of it, so few are listed. */
    SNAP_SAMPLES = 4,    /* How far a boundary may move to a sleep: about the error of its place. */
    SHORTEST_IDLE_NS = 100 * NS_PER_MS, /* A shorter gap between samples may be a preemption. */
};

static int compare_times(const void *left, const void *right)
{
    const finder_sample *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static uint32_t enter_function(void *context, uint32_t node, const fold_step *step)
{
    finder *find = context;
    const symbols_function *function = step->frame->function;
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
    find->leaves = arena_allocate(&find->memory, run->frames.count, sizeof *find->leaves);
    array_each(sample, &find->samples)
        used[sample->stack] = true;
    stack_fold_mark_callers(run, used);
    stack_fold fold = stack_fold_new(find->names, FOLD_INLINED, enter_function, find);
    stack_fold_all(&fold, used);
    array_each(sample, &find->samples) {
        uint32_t stack = sample->stack;
        uint64_t address = run->locations.items[run->frames.items[stack].location].address;
        find->leaves[stack] = call_tree_child(&find->contexts, fold.nodes[stack],
                                              BLOCK_KEY | (uint32_t)(address >> BLOCK_BITS), false);
    }
    free(fold.nodes);
}

/* A context with enough samples is a class. The others pass theirs on to their callers. */
static classed_sample *classify(finder *find, uint32_t *class_count)
{
    size_t node_count = find->contexts.nodes.count, count = find->samples.count;
    size_t *left = arena_allocate(&find->memory, node_count, sizeof *left);
    uint32_t *classes = arena_allocate(&find->memory, node_count, sizeof *classes);
    array_each(sample, &find->samples)
        left[find->leaves[sample->stack]]++;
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
        const finder_sample *sample = &find->samples.items[i];
        classed[i] = (classed_sample){sample->time_ns, classes[find->leaves[sample->stack]]};
    }
    return classed;
}

/* The shortest phase worth finding, from the run's length without its long waits. */
static uint64_t suitable_shortest(const finder *find)
{
    uint64_t busy_ns = 0;
    const finder_sample *samples = find->samples.items;
    for (size_t i = 1; i < find->samples.count; i++)
        busy_ns += MIN(samples[i].time_ns - samples[i - 1].time_ns, SHORTEST_IDLE_NS);
    return MAX(SHORTEST_NS, busy_ns / SHORTEST_PARTS);
}

/* A sample stands for the work just before it. */
static uint64_t work_start(const finder *find, size_t index)
{
    const finder_sample *sample = &find->samples.items[index];
    uint64_t before_ns = index ? find->samples.items[index - 1].time_ns : 0;
    double work_ns = find->chosen->cost->unit == UNIT_NANOSECONDS ? sample->cost : 0;
    return work_ns < (double)(sample->time_ns - before_ns) ? sample->time_ns - (uint64_t)work_ns
                                                           : before_ns;
}

/* A long interval without a sleep is one in which the thread mostly waited for a CPU. */
static void find_long_waits(finder *find)
{
    const recording *run = find->names->run;
    array_each(thread, &run->threads)
        if (find->chosen->threads[thread - run->threads.items])
            intervals_each(interval, run, thread)
                if (interval->end_ns - interval->start_ns > SHORTEST_IDLE_NS &&
                    intervals_never_slept(&interval->counters) &&
                    !intervals_lack_samples(&interval->counters))
                    array_push(&find->long_waits,
                               (recording_gap){interval->start_ns, interval->end_ns});
}

/* Whether some thread wanted a CPU for all of this time. */
static bool was_runnable(const finder *find, uint64_t start_ns, uint64_t end_ns)
{
    array_each(wait, &find->long_waits)
        if (wait->start_ns <= start_ns && wait->end_ns >= end_ns)
            return true;
    return false;
}

static bool follows_sleep(const finder *find, size_t index, uint64_t shortest_ns)
{
    uint64_t before_ns = index ? find->samples.items[index - 1].time_ns : 0;
    uint64_t start_ns = work_start(find, index);
    return start_ns - before_ns > MAX(shortest_ns, SHORTEST_IDLE_NS) &&
           !was_runnable(find, before_ns, start_ns);
}

/* Moves each boundary between phases to a long sleep that is a few samples away. Otherwise those
 * samples would be listed as a tiny run of the wrong phase. */
static void snap_to_sleeps(const finder *find, change_segments *segments, uint64_t shortest_ns)
{
    for (size_t i = 1; i < segments->count; i++) {
        change_segment *left = &segments->items[i - 1], *right = left + 1;
        size_t cut = right->start;
        for (size_t step = 0; step <= 2 * SNAP_SAMPLES; step++) {
            size_t at = step % 2 ? cut - MIN(cut, (step + 1) / 2) : cut + step / 2;
            if (at > left->start && at < right->end && follows_sleep(find, at, shortest_ns)) {
                left->end = right->start = at;
                break;
            }
        }
    }
}

/* Lists the times that a segment's phase ran: a long sleep divides it. */
static void add_stretches(found_phases *found, const finder *find, const change_segment *segment)
{
    found_phase *phase = segment->kind < found->phases.count
                             ? &found->phases.items[segment->kind]
                             : array_push(&found->phases, (found_phase){0});
    for (size_t i = segment->start; i < segment->end; i++) {
        const finder_sample *sample = &find->samples.items[i];
        uint64_t start_ns = work_start(find, i);
        bool waited = follows_sleep(find, i, found->shortest_ns);
        if (waited || i == segment->start) {
            if (found->stretches.count && !waited)
                found->stretches.items[found->stretches.count - 1].end_ns = start_ns;
            array_push(&found->stretches, (found_stretch){start_ns, start_ns, segment->kind});
        }
        found->stretches.items[found->stretches.count - 1].end_ns = sample->time_ns;
        phase->cost += sample->cost;
        phase->samples++;
    }
}

found_phases found_phases_in(code_names *names, const selection *chosen, uint64_t shortest_ns)
{
    finder find = {.names = names, .chosen = chosen, .contexts = call_tree_new()};
    selection_each(thread, sample, chosen, names->run)
        array_push(&find.samples, (finder_sample){sample->time_ns, sample->cost, sample->stack});
    array_sort(&find.samples, compare_times);
    find_long_waits(&find);
    grow_contexts(&find);

    found_phases found = {.shortest_ns = shortest_ns ?: suitable_shortest(&find)};
    uint32_t class_count;
    const classed_sample *classed = classify(&find, &class_count);
    change_segments segments =
        change_points_find(classed, find.samples.count, class_count, found.shortest_ns);
    snap_to_sleeps(&find, &segments, found.shortest_ns);
    array_each(segment, &segments)
        add_stretches(&found, &find, segment);
    array_each(stretch, &found.stretches) {
        found.phases.items[stretch->phase].wall_ns += stretch->end_ns - stretch->start_ns;
        found.phases.items[stretch->phase].count++;
    }
    phase_finder_name(&found, &find, &segments);

    array_free(&segments);
    array_free(&find.samples);
    array_free(&find.long_waits);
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
