#include "analysis/recording/heap/costs.h"

#include <math.h>

#include "analysis/recording/heap/peak.h"
#include "analysis/recording/heap/stream.h"
#include "analysis/recording/loader.h"
#include "base/units.h"

/* A peak of fewer intervals is uncertain by half its size, and could be noise altogether. */
enum { FEWEST_PEAK_INTERVALS = 20 };

/* Far longer than it takes to log a sample, and shorter than most requests or steps of a loop. */
#define TEMPORARY_NS NS_PER_MS

static void refuse_if_unseen(recording_cost *cost, recording *run)
{
    const recording_process *hidden = NULL;
    double hidden_ns = 0, seen_ns = 0;
    array_each(process, &run->processes) {
        bool is_hidden = heap_obstacle(process);
        hidden = hidden || !is_hidden ? hidden : process;
        if (!process->continued)
            *(is_hidden ? &hidden_ns : &seen_ns) += (double)process->cpu_ns + 1;
    }
    /* The allocations of a script that started the program are no answer. */
    if (hidden && hidden_ns >= 9 * seen_ns)
        cost->refusal = arena_format(&run->memory, "allocations could not be seen, because %s %s",
                                     hidden->program, heap_obstacle(hidden));
}

void allocated_prepare(recording_cost *cost, recording *run)
{
    refuse_if_unseen(cost, run);
    cost->grain = (double)run->heap_interval;
}

double allocations_weigh(const recording_cost *cost, const recording_thread *thread,
                         const recording_sample *sample)
{
    (void)cost, (void)thread;
    return 1.0 / sample->chance;
}

void allocations_prepare(recording_cost *cost, recording *run)
{
    refuse_if_unseen(cost, run);
    enum { USUAL_BLOCK_BYTES = 64 }; /* For when no sample tells. */
    cost->unit = UNIT_COUNT;
    double variance = 0, estimated = 0;
    array_each(thread, &run->threads)
        cost_each_sample(sample, cost, thread, 0) {
            variance += sample->cost * (sample->cost - 1);
            estimated += sample->cost - 1;
        }
    cost->grain =
        estimated > 0 ? variance / estimated : (double)run->heap_interval / USUAL_BLOCK_BYTES;
}

/* What one block adds to its sample's cost. */
typedef struct {
    uint64_t serial;
    uint32_t process;
    double cost;
} live_part;

typedef struct {
    ARRAY(live_part) parts; /* By process and serial. A mapping can have several. */
    uint64_t time_ns;
} live_heap;

static int compare_parts(const void *left, const void *right)
{
    const live_part *a = left, *b = right;
    return COMPARE(a->process, b->process) ?: COMPARE(a->serial, b->serial);
}

typedef double block_weigher(const void *context, const heap_block *block);

/* Returns the sum. */
static double gather_live(recording_cost *cost, recording *run, uint64_t time_ns,
                          block_weigher *weigh, const void *context)
{
    allocated_prepare(cost, run);
    if (!cost->refusal && recording_has_note(run, NOTE_NO_SPACE))
        cost->refusal = "what is live is not known, since the recording ran out of space and "
                        "lacks some frees: use --cost allocated, or record again";
    live_heap live = {.time_ns = time_ns};
    double sum = 0;
    array_each(block, heap_blocks(run)) {
        live_part part = {block->serial, run->threads.items[block->thread].process,
                          weigh(context, block)};
        if (part.cost > 0)
            array_push(&live.parts, part);
        sum += part.cost;
    }
    array_sort(&live.parts, compare_parts);
    live_part *parts = live.parts.items;
    live.parts.items =
        parts ? arena_clone(&run->memory, parts, live.parts.count, sizeof *parts) : NULL;
    free(parts);
    cost->state = arena_clone(&run->memory, &live, 1, sizeof live);
    return sum;
}

double heap_live_weigh(const recording_cost *cost, const recording_thread *thread,
                       const recording_sample *sample)
{
    const live_heap *live = cost->state;
    live_part wanted = {sample->detail, thread->process, 0};
    size_t low = 0, high = live->parts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_parts(&live->parts.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < live->parts.count && !compare_parts(&live->parts.items[low], &wanted); low++)
        wanted.cost += live->parts.items[low].cost;
    return wanted.cost;
}

typedef struct {
    const recording *run;
    uint64_t time_ns;
} moment;

static double weigh_at_time(const void *context, const heap_block *block)
{
    const moment *at = context;
    bool is_live = block->born_ns < at->time_ns &&
                   (block->died_ns >= at->time_ns || heap_block_outlives(at->run, block));
    return is_live ? heap_block_weight(block) : 0;
}

void heap_live_prepare(recording_cost *cost, recording *run, uint64_t time_ns)
{
    gather_live(cost, run, time_ns, weigh_at_time, &(moment){run, time_ns});
    if (time_ns <= run->duration_ns)
        cost->meaning = arena_format(&run->memory, "live at %gs", (double)time_ns / NS_PER_SECOND);
}

static double count_if_temporary(const void *unused, const heap_block *block)
{
    (void)unused;
    return block->is_freed && !block->is_mapping && block->died_ns - block->born_ns < TEMPORARY_NS
               ? 1.0 / block->chance
               : 0;
}

void temporary_prepare(recording_cost *cost, recording *run)
{
    gather_live(cost, run, 0, count_if_temporary, NULL);
    const recording_cost *calls = cost_of(run, COST_ALLOCATIONS, &(failure){""});
    cost->unit = UNIT_COUNT;
    cost->grain = calls ? calls->grain : 0;
}

static double weigh_at_end(const void *unused, const heap_block *block)
{
    (void)unused;
    return block->is_freed ? 0 : heap_block_weight(block);
}

void leaked_prepare(recording_cost *cost, recording *run)
{
    gather_live(cost, run, run->duration_ns, weigh_at_end, NULL);
    array_each(process, &run->processes)
        if (process->ended == ENDED_RUNNING)
            cost->meaning = "not freed yet";
}

typedef struct {
    const recording *run;
    const bool *processes; /* Or NULL for all. */
    heap_peak found;
} peak_search;

static bool is_searched(const peak_search *search, const heap_block *block)
{
    return !search->processes ||
           search->processes[search->run->threads.items[block->thread].process];
}

static double weigh_at_peak(const void *context, const heap_block *block)
{
    const peak_search *search = context;
    return is_searched(search, block) ? heap_peak_part(&search->found, block) : 0;
}

static void prepare_peak_among(recording_cost *cost, recording *run, const bool *processes)
{
    peak_search search = {.run = run, .processes = processes};
    heap_block_list part = {0};
    array_each(block, heap_blocks(run))
        if (processes && is_searched(&search, block))
            array_push(&part, *block);
    search.found = heap_peak_find(processes ? &part : heap_blocks(run));
    array_free(&part);
    double bytes = gather_live(cost, run, search.found.time_ns, weigh_at_peak, &search);
    if (cost->refusal || bytes >= FEWEST_PEAK_INTERVALS * cost->grain)
        return;
    /* Five times the fewest, so that the next recording has a peak that is good to a fifth. */
    double advised_kib = floor(bytes / (5 * FEWEST_PEAK_INTERVALS) / 1024);
    cost->refusal = arena_format(
        &run->memory,
        "the peak is too small to measure: it is under %.0f KiB, with a sample every %.0f bytes: "
        "record with --heap-interval %s",
        ceil(FEWEST_PEAK_INTERVALS * cost->grain / 1024), cost->grain,
        advised_kib >= 1 ? arena_format(&run->memory, "%.0fK", advised_kib) : "1");
}

void peak_prepare(recording_cost *cost, recording *run)
{
    prepare_peak_among(cost, run, NULL);
}

const recording_cost *heap_peak_among(const recording_cost *peak, const bool *processes,
                                      failure *why)
{
    recording *run = peak->run->load->run;
    recording_cost *cost = arena_clone(&run->memory, peak, 1, sizeof *cost);
    prepare_peak_among(cost, run, processes);
    return !cost->refusal || fail(why, "%s", cost->refusal) ? cost : NULL;
}

uint64_t heap_peak_time(const recording_cost *peak)
{
    return ((const live_heap *)peak->state)->time_ns;
}
