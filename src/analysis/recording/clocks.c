/* Puts a recording's processes on one clock. */
#include <string.h>

#include "analysis/recording/loader.h"
#include "base/macros.h"

/* 0 when two surely have one monotonic clock. Ranks may be on machines that have the same name. */
static int compare_clocks(const recording_process *a, const recording_process *b)
{
    bool has_own = (a->flags | b->flags) & PROCESS_OWN_CLOCK;
    return strcmp(a->host, b->host)
               ?: COMPARE(a->rank, b->rank)
                      ?: COMPARE(a->flags & PROCESS_OWN_CLOCK, b->flags & PROCESS_OWN_CLOCK)
                             ?: (has_own ? strcmp(a->file, b->file) : 0);
}

static int compare_monotonic(const void *left, const void *right)
{
    const recording_process *a = left, *b = right;
    return compare_clocks(a, b)
               ?: COMPARE(a->start_monotonic_ns, b->start_monotonic_ns) ?: strcmp(a->file, b->file);
}

static int compare_starts(const void *left, const void *right)
{
    const recording_process *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns) ?: compare_monotonic(a, b);
}

/* The wall clock can be set, so it only places the first process on each monotonic clock. */
void clocks_align(recording *run)
{
    array_sort(&run->processes, compare_monotonic);
    const recording_process *first = run->processes.items;
    array_each(process, &run->processes) {
        if (compare_clocks(process, first))
            first = process;
        process->start_ns =
            first->start_wall_ns + (process->start_monotonic_ns - first->start_monotonic_ns);
    }
    array_sort(&run->processes, compare_starts);
    uint64_t origin = run->start_wall_ns = run->processes.items[0].start_ns;
    array_each(process, &run->processes) {
        process->start_ns -= origin;
        process->end_ns += process->start_ns;
    }
}
