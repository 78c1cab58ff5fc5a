/* Which lanes a timeline has, and how far each reaches. */
#include <math.h>

#include "analysis/timeline/tally.h"
#include "base/macros.h"

/* A thread that sect stopped sampling ran on for nobody knows how long. */
static uint64_t life_end_ns(const recording_thread *thread)
{
    uint64_t gap_end_ns =
        thread->gaps.count ? thread->gaps.items[thread->gaps.count - 1].end_ns : 0;
    return MAX(thread->end_ns, gap_end_ns);
}

static uint64_t process_end_ns(const recording *run, const recording_process *process)
{
    uint64_t end_ns = process->end_ns;
    for (uint32_t i = 0; i < process->thread_count; i++)
        end_ns = MAX(end_ns, life_end_ns(&run->threads.items[process->first_thread + i]));
    return end_ns;
}

/* A slice that a gap reaches into has no value, since only a part of it is known. */
static void mark_gap(const timeline *whole, tally_lane *into, const recording_gap *gap)
{
    const timeline_lane *lane = &into->lane;
    uint64_t start_ns = MAX(gap->start_ns, lane->start_ns), end_ns = MIN(gap->end_ns, lane->end_ns);
    if (start_ns >= end_ns)
        return;
    size_t last = tally_slice_at(whole, end_ns - 1);
    for (size_t slice = tally_slice_at(whole, start_ns); slice <= last; slice++)
        into->is_cut[slice - lane->first_slice] = true;
}

/* Nothing tells on which CPU or in which phase a thread was meanwhile. */
static void mark_gaps(tally *sums, const recording_thread *thread)
{
    bool is_anywhere = sums->split == SPLIT_CPU || sums->split == SPLIT_PHASE;
    tally_lane *first = is_anywhere ? sums->lanes.items : tally_lane_of_thread(sums, thread);
    size_t count = is_anywhere ? sums->lanes.count : first != NULL;
    array_each(gap, &thread->gaps)
        for (size_t i = 0; i < count; i++)
            mark_gap(sums->result, &first[i], gap);
}

/* Describes the lane of a thread, process, CPU or phase, and gives its life. */
static timeline_span describe_lane(tally *sums, uint32_t number, timeline_lane *lane)
{
    const recording *run = sums->run;
    if (sums->split == SPLIT_THREAD) {
        lane->thread = &run->threads.items[number];
        lane->process = &run->processes.items[lane->thread->process];
        lane->name = lane->thread->name;
        bool is_main = lane->process->main_thread == number;
        return (timeline_span){is_main ? lane->process->start_ns : lane->thread->start_ns,
                               life_end_ns(lane->thread)};
    }
    if (sums->split == SPLIT_PROCESS) {
        lane->process = &run->processes.items[number];
        lane->name = lane->process->program;
        return (timeline_span){lane->process->start_ns, process_end_ns(run, lane->process)};
    }
    if (sums->split == SPLIT_CPU) {
        lane->cpu = number;
        lane->name = arena_format(&sums->result->memory, "CPU %u", number);
    } else {
        lane->name = sums->split == SPLIT_PHASE ? run->phases.items[number].path : "(all)";
    }
    return (timeline_span){0, UINT64_MAX};
}

static void choose_owners(const tally *sums, bool *wanted)
{
    const recording *run = sums->run;
    for (size_t i = 0; i < run->threads.count; i++) {
        const recording_thread *thread = &run->threads.items[i];
        if (!sums->chosen->threads[i])
            continue;
        if (sums->split == SPLIT_THREAD || sums->split == SPLIT_PROCESS)
            wanted[sums->split == SPLIT_THREAD ? i : thread->process] = true;
        else if (sums->split == SPLIT_PHASE)
            array_each(instance, &thread->instances)
                wanted[instance->phase] = sums->chosen->phases[instance->phase];
    }
    wanted[0] |= sums->split == SPLIT_ALL;
    if (sums->split == SPLIT_CPU || sums->split == SPLIT_PHASE)
        selection_each(thread, sample, sums->chosen, run)
            wanted[sums->split == SPLIT_CPU ? sample->cpu : sample->phase] = true;
    for (size_t i = run->phases.count; sums->split == SPLIT_PHASE && i-- > 1;) {
        uint32_t parent = run->phases.items[i].parent;
        wanted[parent] |= parent && wanted[i] && sums->chosen->phases[parent];
    }
}

bool tally_make_lanes(tally *sums, failure *why)
{
    const recording *run = sums->run;
    size_t owners = run->threads.count + run->processes.count + run->phases.count + UINT16_MAX;
    bool *wanted = arena_allocate(&sums->memory, owners, sizeof *wanted);
    sums->lane_of = arena_allocate(&sums->memory, owners, sizeof *sums->lane_of);
    choose_owners(sums, wanted);
    double points = 0;
    for (uint32_t i = 0; i < owners; i++) {
        timeline_lane lane = {.cpu = RECORDING_NONE};
        if (wanted[i])
            tally_place_lane(sums->result, &lane, describe_lane(sums, i, &lane));
        sums->lane_of[i] = lane.point_count ? sums->lanes.count : RECORDING_NONE;
        if (lane.point_count)
            array_push(&sums->lanes, (tally_lane){.lane = lane});
        points += (double)lane.point_count;
    }
    points = fmax(points, (double)sums->result->slice_count) * (double)sums->result->metrics.count;
    if (points > TIMELINE_MAX_POINTS)
        return fail(why,
                    "that makes %.0f points, and the limit is %d: give a longer --interval, or "
                    "a filter such as --from and --to",
                    points, TIMELINE_MAX_POINTS);
    array_each(each, &sums->lanes) {
        size_t count = each->lane.point_count;
        each->cells =
            arena_allocate(&sums->memory, count * sums->columns.count, sizeof(tally_cell));
        each->is_present = arena_allocate(&sums->memory, count, sizeof(bool));
        each->is_cut = arena_allocate(&sums->memory, count, sizeof(bool));
    }
    sums->kept = arena_allocate(&sums->memory, sums->result->slice_count, sizeof(double));
    sums->lost = arena_allocate(&sums->memory, sums->result->slice_count, sizeof(double));
    array_each(thread, &run->threads)
        if (sums->chosen->threads[thread - run->threads.items])
            mark_gaps(sums, thread);
    return true;
}
