/* Resident memory and the program's own counters, which hold their last value. */
#include <math.h>

#include "analysis/recording/intervals.h"
#include "analysis/timeline/tally.h"
#include "base/macros.h"

/* The values of one level, and for each process a list of its own. */
typedef struct {
    uint64_t time_ns;
    double value;
} setting;

typedef ARRAY(setting) history;

static history *histories_of(const tally *sums, const quantity *level)
{
    const recording *run = sums->run;
    time_slices slices = {sums->result->start_ns, sums->result->end_ns, sums->result->interval_ns};
    history *all = memory_allocate(run->processes.count, sizeof *all);
    array_each(value, &run->values)
        if (value->name == level->marker)
            array_push(&all[value->process], (setting){value->time_ns, value->value});
    for (size_t i = 0; !level->marker && i < run->processes.count; i++) {
        memory_list sizes = intervals_read_memory(run, &run->processes.items[i], &slices);
        array_each(point, &sizes)
            array_push(&all[i], (setting){point->time_ns, (double)point->resident_bytes});
        array_free(&sizes);
    }
    return all;
}

/* How many of the settings were made by then. */
static size_t count_until(const history *past, uint64_t time_ns)
{
    size_t low = 0, high = past->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (past->items[middle].time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* `lacking_s` stays NAN until some process has a value. */
static void add_process(const tally *sums, tally_lane *into, size_t column,
                        const recording_process *process, const history *past)
{
    const timeline_lane *lane = &into->lane;
    size_t first = MAX(tally_slice_at(sums->result, process->start_ns), lane->first_slice);
    for (size_t point = first - lane->first_slice; point < lane->point_count; point++) {
        uint64_t end_ns = timeline_point_span(sums->result, lane, point).end_ns;
        if (end_ns > process->end_ns)
            break;
        size_t made = count_until(past, end_ns);
        tally_cell *cell = &into->cells[point * sums->columns.count + column];
        if (made)
            *cell = (tally_cell){.sum = cell->sum + past->items[made - 1].value};
    }
}

static bool has_chosen_thread(const tally *sums, const recording_process *process)
{
    for (size_t i = 0; i < process->thread_count; i++)
        if (sums->chosen->threads[process->first_thread + i])
            return true;
    return false;
}

static void add_level(tally *sums, size_t column)
{
    const recording *run = sums->run;
    history *histories = histories_of(sums, sums->columns.items[column]);
    array_each(into, &sums->lanes) {
        for (size_t point = 0; point < into->lane.point_count; point++)
            into->cells[point * sums->columns.count + column].lacking_s = NAN;
        const recording_process *own = into->lane.process;
        const recording_process *end = own ? own + 1 : run->processes.items + run->processes.count;
        for (const recording_process *process = own ?: run->processes.items; process < end;
             process++)
            if (own || has_chosen_thread(sums, process))
                add_process(sums, into, column, process,
                            &histories[process - run->processes.items]);
    }
    for (size_t i = 0; i < run->processes.count; i++)
        array_free(&histories[i]);
    free(histories);
}

void tally_add_levels(tally *sums)
{
    for (size_t column = 0; column < sums->columns.count; column++)
        if (sums->columns.items[column]->kind == KIND_LEVEL)
            add_level(sums, column);
}
