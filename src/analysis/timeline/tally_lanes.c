/* Which lanes a timeline has, and how far each reaches. */
#include <math.h>

#include "analysis/timeline/tally.h"
#include "base/macros.h"

/* A damaged process's threads end at their last samples, and nothing is known after those. */
static uint64_t known_until_ns(const recording *run, const recording_process *process)
{
    if (!process->damaged)
        return process->end_ns;
    uint64_t end_ns = process->start_ns;
    array_each(thread, &run->threads)
        if (&run->processes.items[thread->process] == process && thread->samples.count)
            end_ns = MAX(end_ns, thread->end_ns);
    return end_ns;
}

/* For lanes that add up several processes. */
static void mark_cut_slices(tally *sums)
{
    const timeline *whole = sums->result;
    sums->is_cut = arena_allocate(&sums->memory, whole->slice_count, sizeof(bool));
    if (sums->split == SPLIT_THREAD || sums->split == SPLIT_PROCESS)
        return;
    array_each(process, &sums->run->processes) {
        if (!process->damaged || (process->main_thread != RECORDING_NONE &&
                                  !sums->chosen->threads[process->main_thread]))
            continue;
        uint64_t cut_ns = known_until_ns(sums->run, process);
        for (size_t slice = tally_slice_at(whole, cut_ns);
             slice <= tally_slice_at(whole, process->end_ns); slice++) {
            uint64_t start_ns = whole->start_ns + slice * whole->interval_ns;
            sums->is_cut[slice] |= start_ns >= cut_ns && start_ns < process->end_ns;
        }
    }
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
                               lane->thread->end_ns};
    }
    if (sums->split == SPLIT_PROCESS) {
        lane->process = &run->processes.items[number];
        lane->name = lane->process->program;
        return (timeline_span){lane->process->start_ns, known_until_ns(run, lane->process)};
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
    }
    sums->kept = arena_allocate(&sums->memory, sums->result->slice_count, sizeof(double));
    sums->lost = arena_allocate(&sums->memory, sums->result->slice_count, sizeof(double));
    mark_cut_slices(sums);
    return true;
}
