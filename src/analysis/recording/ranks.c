/* Groups a recording's processes by their ranks. */
#include "analysis/recording/loader.h"
#include "base/macros.h"

static int compare_numbers(const void *left, const void *right)
{
    const recording_rank *a = left, *b = right;
    return COMPARE(a->number, b->number);
}

void ranks_gather(recording *run)
{
    map seen = {0};
    for (uint32_t i = 0; i < run->processes.count; i++) {
        const recording_process *process = &run->processes.items[i];
        if (process->rank >= 0 && map_intern(&seen, 0, (uint64_t)process->rank, i) == i)
            array_push(&run->ranks, (recording_rank){process->rank, i, process->start_ns, 0});
    }
    map_free(&seen);
    array_sort(&run->ranks, compare_numbers);

    array_each(process, &run->processes) {
        if (process->rank < 0)
            continue;
        recording_rank *rank = bsearch(&(recording_rank){.number = process->rank}, run->ranks.items,
                                       run->ranks.count, sizeof *rank, compare_numbers);
        rank->end_ns = MAX(rank->end_ns, process->end_ns);
        process->rank_index = (uint32_t)(rank - run->ranks.items);
    }
}
